package guard

import (
	"bufio"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.org/ums/gateways/door"
)

// client talks over a pipe, which holds nothing that is not being read.
type client struct {
	t *testing.T
	net.Conn
	lines *bufio.Reader
}

func connect(t *testing.T, d door.Door) (_ *client, guard *Conn, calls func() []string) {
	near, far := net.Pipe()
	t.Cleanup(func() { near.Close() })
	guard, calls = serve(t, far, d)
	return &client{t, near, bufio.NewReader(near)}, guard, calls
}

func (c *client) say(text string) {
	c.t.Helper()
	if _, err := io.WriteString(c, text); err != nil {
		c.t.Fatal(err)
	}
}

func (c *client) hear(part string) {
	c.t.Helper()
	if line, err := c.lines.ReadString('\n'); !strings.Contains(line, part) {
		c.t.Fatalf("heard %q (%v), want %q in it", line, err, part)
	}
}

func (c *client) logIn() {
	c.t.Helper()
	c.hear("* OK")
	c.say("a LOGIN u p\r\n")
	c.hear("a OK")
}

// secure returns a server's settings, and a way for a client to start TLS with it.
func secure(t *testing.T) (*tls.Config, func(*client)) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{DNSNames: []string{"mail.example"}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AddCert(leaf)
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}}, func(c *client) {
		c.Conn = tls.Client(c.Conn, &tls.Config{RootCAs: roots, ServerName: "mail.example"})
		c.lines.Reset(c.Conn)
	}
}

func TestStartTLS(t *testing.T) {
	config, start := secure(t)
	c, _, calls := connect(t, door.Door{TLS: config})
	c.hear("STARTTLS LOGINDISABLED]")
	c.say("a LOGIN u {1}\r\n")
	c.hear("a NO [PRIVACYREQUIRED]")
	c.say("b AUTHENTICATE PLAIN\r\n")
	c.hear("b NO [PRIVACYREQUIRED]")
	c.say("c STARTTLS\r\nx LOGIN slipped in\r\n")
	c.hear("c OK")
	start(c)
	c.say("d CAPABILITY\r\n")
	c.hear("APPENDLIMIT=10000 AUTH=PLAIN\r\n")
	c.hear("d OK")
	c.say("e STARTTLS\r\n")
	c.hear("e BAD")
	c.say("f LOGIN u p\r\n")
	c.hear("f OK")
	c.Close()
	if got := calls(); !slices.Equal(got, []string{"login u p"}) {
		t.Errorf("the session was asked %q", got)
	}
}

func TestImplicitTLS(t *testing.T) {
	config, start := secure(t)
	c, _, _ := connect(t, door.Door{TLS: config, Implicit: true})
	start(c)
	c.logIn()
}

func TestTimeouts(t *testing.T) {
	for name, c := range map[string]struct {
		act  func(*client)
		want time.Duration
	}{
		"chatter before a login": {func(c *client) {
			c.hear("* OK")
			time.Sleep(LoginTime - time.Second)
			c.say("a NOOP\r\n")
			c.hear("a OK")
			c.hear("* BYE")
		}, LoginTime},
		"silence": {func(c *client) {
			c.logIn()
			c.say("b IDLE\r\n")
			c.hear("+")
			c.hear("* BYE")
		}, MaxSilence},
		"a slow message": {func(c *client) {
			c.logIn()
			c.say("b APPEND f {3+}\r\n")
			for _, piece := range []string{"a", "b", "c\r\n"} {
				time.Sleep(MaxSilence / 2)
				c.say(piece)
			}
			c.hear("b OK")
			c.Close()
		}, MaxSilence * 3 / 2},
		"not reading": {func(c *client) {
			c.logIn()
			c.say("b NOOP\r\n")
		}, MaxStall + farewellTime},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				client, _, wait := connect(t, door.Door{Loopback: true})
				c.act(client)
				if wait(); time.Since(start) != c.want {
					t.Errorf("it ended after %v, want %v", time.Since(start), c.want)
				}
			})
		})
	}
}

func TestByeDoesNotWaitForAReader(t *testing.T) {
	c, guard, calls := connect(t, door.Door{Loopback: true})
	c.logIn()
	c.say("b NOOP\r\nc DELETE late\r\n")
	if guard.Bye("Enough"); len(calls()) != 1 {
		t.Errorf("the session was asked %q", calls())
	}
}

func TestHandshakeTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config, _ := secure(t)
		start := time.Now()
		_, _, wait := connect(t, door.Door{TLS: config, Implicit: true})
		if wait(); time.Since(start) != LoginTime {
			t.Errorf("it ended after %v", time.Since(start))
		}
	})
}

func TestNoFarewellInsideALiteral(t *testing.T) {
	client := &tape{}
	c := New(client, testConfig(door.Door{}))
	const start = "* 1 FETCH (BODY[] {30}\r\nab"
	if _, err := io.WriteString(c, start); err != nil {
		t.Fatal(err)
	}
	if c.Bye("This would pass for the rest"); client.heard.String() != start {
		t.Errorf("heard %q", client.heard.String())
	}
}
