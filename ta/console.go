package ta

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/bus"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
)

// Console takes the operator's requests to an agent.
type Console struct {
	wire.Caller
	// Dial connects a device to the same agent.
	Dial func(context.Context, keys.Signer) (wire.Line, error)
	// Close lets go of the agent.
	Close func() error
}

// Console returns the operator's way in to an agent in this process.
func (a *Agent) Console() wire.Caller { return inProcess{a} }

type inProcess struct{ agent *Agent }

func (c inProcess) Request(ctx context.Context, op string, body []byte) ([]byte, error) {
	request := bus.Request{Lane: link.Operator, Key: c.agent.operator, Version: link.Spoken().Newest, Op: op, Body: body}
	return c.agent.handle(ctx, request), nil
}

// OpenConsole reaches the agent of a data directory: over the network if it is
// serving, and otherwise by opening its store. Reading the key file is what
// makes someone the operator.
func OpenConsole(ctx context.Context, config Config) (Console, error) {
	own, err := readKeys(config.Dir)
	if err != nil {
		return Console{}, err
	}
	// Whoever has the store may be starting, stopping, or another command.
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	for {
		agent, err := open(config, own, 0)
		if err == nil {
			dial := func(_ context.Context, device keys.Signer) (wire.Line, error) { return agent.Dial(device.Public()) }
			return Console{agent.Console(), dial, agent.Close}, nil
		} else if !errors.Is(err, store.ErrInUse) {
			return Console{}, err
		}
		conn, err := dialServing(ctx, config.Dir, own, link.Operator, own.operator())
		if err == nil {
			dial := func(ctx context.Context, device keys.Signer) (wire.Line, error) {
				return dialServing(ctx, config.Dir, own, link.Device, device)
			}
			return Console{conn, dial, func() error { conn.Close(); return nil }}, nil
		}
		select {
		case <-ctx.Done():
			return Console{}, fmt.Errorf("%w, and does not answer: %w", store.ErrInUse, err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func dialServing(ctx context.Context, dir string, own agentKeys, lane link.Lane, signer keys.Signer) (wire.Line, error) {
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
	config := link.Config{ServerKey: own.agent().Public(), Signer: signer, Lane: lane}
	conn, err := wire.Dial(ctx, []string{net.JoinHostPort(host, port)}, config)
	if err != nil {
		return nil, err
	}
	return conn, nil
}
