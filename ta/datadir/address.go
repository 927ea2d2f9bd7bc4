package datadir

import (
	"context"
	"net"
	"os"
	"path/filepath"

	"example.org/ums/internal/durable"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
)

// NoteAddress tells the operator's commands where to dial. It writes nothing if the
// address is as it was, so that an agent can start on a full disk.
func NoteAddress(dir, address string) error {
	path := filepath.Join(dir, addressFile)
	if was, _ := os.ReadFile(path); string(was) == address {
		return nil
	}
	return durable.WriteFile(path, []byte(address))
}

// Dial logs in at the agent that has noted its address in a directory, and has a key.
func Dial(ctx context.Context, dir string, agent keys.Public, lane link.Lane, signer keys.Signer) (wire.Line, error) {
	address, err := os.ReadFile(filepath.Join(dir, addressFile))
	if err != nil {
		return nil, err
	}
	host, port, err := net.SplitHostPort(string(address))
	if err != nil {
		return nil, err
	}
	if net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	config := link.Config{ServerKey: agent, Signer: signer, Lane: lane}
	conn, err := wire.Dial(ctx, []string{net.JoinHostPort(host, port)}, config)
	if err != nil {
		return nil, err
	}
	return conn, nil
}
