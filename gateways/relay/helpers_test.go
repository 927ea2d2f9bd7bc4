package relay_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.org/ums/gateways/relay"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/discover"
	"example.org/ums/ta/discover/discovertest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/office"
)

const hello = "From: alice@a.example\r\nTo: bob@b.example\r\nSubject: Hello\r\n\r\nHello.\r\n.\r\n..and a dot\r\n"

var testKey = sync.OnceValues(func() (*relay.Key, error) {
	dir, err := os.MkdirTemp("", "relay")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	return relay.LoadKey(dir)
})

// world is the stub internet, and the mail hosts that a test has put in it.
// Nothing else can be dialled.
type world struct {
	*discovertest.Internet
	t      *testing.T
	config relay.Config

	mu     sync.Mutex // guards what follows
	hosts  map[string]*host
	dialed []string
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	key, err := testKey()
	check.OK(t, err)
	w := &world{Internet: discovertest.Start(t), t: t, hosts: map[string]*host{}}
	network := w.Config()
	finder := discover.New(network)
	dial := func(how string) relay.Dial {
		return func(ctx context.Context, _, address string) (net.Conn, error) {
			if strings.HasPrefix(address, "mta-sts.") {
				return finder.DialGuarded(ctx, "tcp", address)
			}
			w.mu.Lock()
			defer w.mu.Unlock()
			w.dialed = append(w.dialed, how+" "+address)
			if h := w.hosts[address]; h != nil {
				return finder.DialTrusted(ctx, "tcp", h.listener.Addr().String())
			}
			return nil, errors.New("connection refused")
		}
	}
	w.config = relay.Config{
		Hostname: "mail.a.example", Key: key, Dir: t.TempDir(), Resolver: finder.Resolver(),
		DialGuarded: dial("guarded"), DialTrusted: dial("trusted"), Roots: network.Roots, HTTPSPort: network.HTTPSPort,
	}
	return w
}

func message(text string, to ...string) office.Outgoing {
	return office.Outgoing{
		From: "alice@a.example", To: to, Domain: "b.example", Author: "a.example",
		Open: func() io.Reader { return strings.NewReader(text) },
	}
}

// carry checks each recipient's result, which is "sent" or a kind and a status.
// Its carrier is new, as after a restart.
func (w *world) carry(m office.Outgoing, want ...string) []error {
	w.t.Helper()
	results := relay.New(w.config).Carry(w.t.Context(), m)
	var got []string
	for _, result := range results {
		if failure, ok := errors.AsType[*wire.Error](result); ok {
			got = append(got, fmt.Sprintf("%s %s", failure.Kind, failure.Status))
		} else if result == nil {
			got = append(got, "sent")
		}
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("got %q, want %q: %v", got, want, results)
	}
	return results
}

func (w *world) carryHello(want string) error {
	w.t.Helper()
	return w.carry(message(hello, "bob@b.example"), want)[0]
}

func (w *world) wantDialed(want ...string) {
	w.t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Equal(w.dialed, want) {
		w.t.Errorf("dialled %q, want %q", w.dialed, want)
	}
}

func (w *world) certified(name keys.Domain) *tls.Config {
	return &tls.Config{Certificates: []tls.Certificate{w.Certificate(name)}}
}

// hangUp is a reply that closes the connection.
const hangUp = "hang up"

// script is how a host behaves.
type script struct {
	offers   []string
	secure   *tls.Config
	implicit bool
	// replies replace the usual ones to commands that start so. The greeting
	// answers "connect", and the verdict ".".
	replies map[string]string
	// room is how many recipients fit in an envelope; 0 means any number.
	room int
}

// host is an SMTP server that follows a script, and remembers what it heard.
type host struct {
	script
	listener net.Listener

	mu       sync.Mutex // guards what follows, and is held for a whole connection
	commands []string   // those under TLS start with "tls "
	mail     []string
}

// exchanger starts the only mail exchanger of b.example.
func (w *world) exchanger(s script) *host {
	w.Add("b.example MX 10 mx.b.example")
	return w.start("mx.b.example:25", s)
}

func (w *world) start(address string, s script) *host {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check.OK(w.t, err)
	h := &host{script: s, listener: listener}
	var running sync.WaitGroup
	running.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			h.serve(conn)
		}
	})
	w.t.Cleanup(func() {
		listener.Close()
		running.Wait()
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hosts[address] = h
	return h
}

func (h *host) serve(conn net.Conn) {
	h.mu.Lock()
	defer h.mu.Unlock()
	defer conn.Close()
	in, layer, recipients := bufio.NewReader(conn), "", 0
	secure := func() {
		conn = tls.Server(conn, h.secure)
		in, layer = bufio.NewReader(conn), "tls "
	}
	answer := func(command, usual string) bool {
		text := usual
		for start, other := range h.replies {
			if strings.HasPrefix(command, start) {
				text = other
			}
		}
		if text == hangUp {
			conn.Close()
		}
		fmt.Fprintf(conn, "%s\r\n", text)
		return text[0] == usual[0]
	}
	if h.implicit {
		secure()
	}
	answer("connect", "220 ready")
	for line, err := in.ReadString('\n'); err == nil; line, err = in.ReadString('\n') {
		line = strings.TrimSuffix(line, "\r\n")
		h.commands = append(h.commands, layer+line)
		switch verb, _, _ := strings.Cut(line, " "); verb {
		case "EHLO":
			offers := append([]string{"host.example"}, h.offers...)
			if h.secure != nil && layer == "" {
				offers = append(offers, "StartTLS")
			}
			answer(line, "250-"+strings.Join(offers, "\r\n250-")+"\r\n250 HELP")
		case "STARTTLS":
			if answer(line, "220 go ahead") {
				secure()
			}
		case "RCPT":
			if recipients++; h.room > 0 && recipients > h.room {
				answer(line, "452 4.5.3 too many recipients")
			} else {
				answer(line, "250 ok")
			}
		case "DATA":
			if recipients = 0; answer(line, "354 go ahead") && h.receive(in) {
				answer(".", "250 queued")
			}
		default:
			answer(line, "250 ok")
		}
	}
}

func (h *host) receive(in *bufio.Reader) bool {
	var text strings.Builder
	for line, err := in.ReadString('\n'); err == nil; line, err = in.ReadString('\n') {
		if line == ".\r\n" {
			h.mail = append(h.mail, text.String())
			return true
		}
		text.WriteString(strings.TrimPrefix(line, "."))
	}
	return false
}

func (h *host) received(t *testing.T, want int) []string {
	t.Helper()
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.mail) != want {
		t.Fatalf("the host got %d messages, want %d; it heard %q", len(h.mail), want, h.commands)
	}
	return h.mail
}

func (h *host) heard(t *testing.T, want ...string) {
	t.Helper()
	h.mu.Lock()
	defer h.mu.Unlock()
	if !slices.Equal(h.commands, want) {
		t.Errorf("the host heard\n%q, want\n%q", h.commands, want)
	}
}

const (
	ehlo     = "EHLO mail.a.example"
	mailFrom = "MAIL FROM:<alice@a.example>"
	rcptBob  = "RCPT TO:<bob@b.example>"
)
