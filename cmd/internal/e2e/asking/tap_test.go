package asking

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire/link"
)

// taps stand at the doors of a test's servers, and record what passes as its two ends
// see it, inside TLS. For that they use the key files that the test has made.
type taps struct {
	t *testing.T

	mu      sync.Mutex        // guards dirs and streams
	dirs    map[string]string // of each server and device, by its name
	streams []*stream

	doors map[string]string // the address of each server's tap
}

// stream is one direction of one connection.
type stream struct {
	to string
	rig.Transcript
	// requests is the direction from the caller, which may be this one.
	requests *stream
}

func newTaps(t *testing.T) *taps {
	return &taps{t: t, dirs: map[string]string{}, doors: map[string]string{}}
}

// received returns all that has come to a server or a device so far, and the part of
// that which is not [upkeep].
func (ts *taps) received(name string) (all, caused []byte) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for _, s := range ts.streams {
		if s.to == name {
			all, caused = append(all, s.String()...), append(caused, s.besidesUpkeep()...)
		}
	}
	return all, caused
}

// signer returns the connection key in a data directory or a profile.
func signer(dir string) (keys.Signer, bool) {
	var agent struct {
		Secret keys.Secret `cbor:"1,keyasint"`
	}
	var ring struct {
		Device keys.Secret `cbor:"2,keyasint"`
	}
	if data, err := os.ReadFile(filepath.Join(dir, "umsd.key")); err == nil && codec.DecodeLoose(data, &agent) == nil {
		return agent.Secret.Derive("agent").Signer(), true
	}
	data, err := os.ReadFile(filepath.Join(dir, "keyring"))
	found := err == nil && codec.DecodeLoose(data, &ring) == nil
	return ring.Device.Derive("connection").Signer(), found
}

func (ts *taps) know(name, dir string) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.dirs[name] = dir
}

// key returns the key with which a server or a device connects.
func (ts *taps) key(name string) keys.Public {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	s, _ := signer(ts.dirs[name])
	return s.Public()
}

// open starts the two streams between a server and whoever has a key.
func (ts *taps) open(server string, caller keys.Public) (as keys.Signer, in, out *stream) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for name, dir := range ts.dirs {
		if s, ok := signer(dir); ok && s.Public() == caller {
			as, in, out = s, &stream{to: server}, &stream{to: name}
			in.requests, out.requests = in, in
			ts.streams = append(ts.streams, in, out)
		}
	}
	return as, in, out
}

var advertised = regexp.MustCompile(`(?m)^#?advertise = .*`)

// serve starts a server that everyone reaches through a tap, below a parent or nil.
func (ts *taps) serve(domain string, parent *rig.Server) *rig.Server {
	s := rig.NewServer(ts.t, domain)
	ts.know(domain, s.Dir)
	own, _ := signer(s.Dir)
	door := check.Must(tls.Listen("tcp", "127.0.0.1:0", &tls.Config{
		NextProtos: link.Spoken().Offer(), Certificates: []tls.Certificate{own.TLSCertificate()}, ClientAuth: tls.RequireAnyClientCert,
	}))(ts.t)
	ts.t.Cleanup(func() { door.Close() })
	ts.doors[domain] = door.Addr().String()
	go func() {
		for conn, err := door.Accept(); err == nil; conn, err = door.Accept() {
			go ts.pass(conn.(*tls.Conn), s)
		}
	}()
	s.Configure(advertised.FindString(string(rig.ReadFile(ts.t, filepath.Join(s.Dir, "umsd.toml")))), fmt.Sprintf("advertise = [%q]", door.Addr()))
	// Members then dial each other's taps, which could not see into a stream through the tree.
	s.Configure(`#allow = ["10.0.0.0/8"]`, `allow = ["127.0.0.1/32"]`)
	if parent == nil {
		s.Serve()
		return s
	}
	s.Befriend(parent)
	s.Serve("--parent", parent.Domain)
	s.AwaitParent(parent)
	return s
}

// pass ends when either side hangs up, as the server does at the end of the test.
func (ts *taps) pass(caller *tls.Conn, s *rig.Server) {
	defer caller.Close()
	if caller.Handshake() != nil {
		return
	}
	key, _ := keys.PeerKey(caller.ConnectionState())
	as, in, out := ts.open(s.Domain, key)
	address, err := os.ReadFile(filepath.Join(s.Dir, "umsd.address"))
	if in == nil || err != nil {
		return
	}
	socket, err := net.Dial("tcp", string(address))
	if err != nil {
		return
	}
	server := tls.Client(socket, &tls.Config{
		NextProtos: link.Spoken().Offer(), Certificates: []tls.Certificate{as.TLSCertificate()},
		InsecureSkipVerify: true, // It is the test's own, and has no authority's certificate.
	})
	go func() {
		defer server.Close()
		_, _ = io.Copy(io.MultiWriter(in, server), caller)
	}()
	_, _ = io.Copy(io.MultiWriter(out, caller), server)
}

// addUser is [rig.Server.AddUser] for a server behind a tap.
func (ts *taps) addUser(s *rig.Server, name string) *rig.Device {
	d := &rig.Device{T: ts.t, Dir: filepath.Join(ts.t.TempDir(), name), Address: name + "@" + s.Domain}
	ts.know(name, d.Dir)
	d.Ums("join", strings.TrimSpace(s.Umsd("user", "add", name)))
	return d
}
