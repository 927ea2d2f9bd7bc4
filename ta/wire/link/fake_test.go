package link

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"testing"

	"example.org/ums/keys"
)

// fake is a scripted server at the far end of a pipe. Having no socket, it
// works under the clock of testing/synctest.
type fake struct {
	*tls.Conn
	pipe  net.Conn
	lines *bufio.Reader
	said  chan string
}

// serve returns a Config whose every dial leads to script. The pipe stays open
// until the test ends.
func serve(t *testing.T, script func(*fake)) Config {
	signer := keys.NewSecret().Signer()
	return Config{
		Address:   "ta.invalid:4222",
		ServerKey: signer.Public(),
		Signer:    keys.NewSecret().Signer(),
		Lane:      Device,
		Dial: func(context.Context, string, string) (net.Conn, error) {
			near, far := net.Pipe()
			t.Cleanup(func() { far.Close() })
			conn := tls.Server(far, &tls.Config{
				Certificates:           []tls.Certificate{signer.TLSCertificate()},
				NextProtos:             Spoken().Offer(),
				SessionTicketsDisabled: true,
			})
			f := &fake{conn, far, bufio.NewReader(conn), make(chan string, 1024)}
			go f.speak(t.Context())
			go script(f)
			return near, nil
		},
	}
}

func connect(t *testing.T, c Config) *Conn {
	t.Helper()
	conn, err := Dial(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return conn
}

// say does not wait. A pipe has no buffer, so a server that stopped reading in
// order to write could deadlock with its client.
func (f *fake) say(text string) { f.said <- text }

// speak ignores errors: a client that has hung up is for the test to judge.
func (f *fake) speak(ctx context.Context) {
	for {
		select {
		case text := <-f.said:
			_, _ = io.WriteString(f, text)
		case <-ctx.Done():
			return
		}
	}
}

// await skips to the next line with this verb, answering pings on the way. It
// returns nil once the client has hung up.
func (f *fake) await(verb string) []string {
	for {
		line, err := f.lines.ReadString('\n')
		if err != nil {
			return nil
		}
		switch fields := strings.Fields(line); {
		case len(fields) == 0:
		case fields[0] == verb:
			return fields
		case fields[0] == "PING":
			f.say("PONG\r\n")
		}
	}
}

// greet returns the client's CONNECT. The greeting offers a nonce to sign and
// another server to dial.
func (f *fake) greet() string {
	f.say(`INFO {"client_id":7,"max_payload":1048576,"proto":1,"tls_required":true,` +
		`"nonce":"relayed","connect_urls":["other.invalid:4222"]}` + "\r\n")
	return strings.Join(f.await("CONNECT"), " ")
}

func (f *fake) login() {
	f.greet()
	f.await("SUB")
}

// request reads the next request and returns its reply subject, or "".
func (f *fake) request() string {
	fields := f.await("PUB")
	if fields == nil {
		return ""
	}
	size, _ := strconv.Atoi(fields[3])
	_, _ = f.lines.Discard(size)
	return fields[2]
}

func (f *fake) reply(subject string, status Status, body string) {
	f.say(fmt.Sprintf("MSG %s.%s 1 %d\r\n%s\r\n", subject, status, len(body), body))
}
