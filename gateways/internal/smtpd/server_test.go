package smtpd_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/internal/smtpd"
	"example.org/ums/gateways/internal/smtpd/smtpdtest"
	"example.org/ums/ta/wire"
)

const maxSize = 6 << 20

// sink is a server that keeps what it is sent.
type sink struct {
	*smtpd.Server
	addr     net.Addr
	messages chan string
	clients  chan *smtpd.Client
	// storing, if set, is called with a whole message in hand.
	storing func()
}

func listen(t *testing.T, d door.Door) *sink {
	t.Helper()
	var err error
	if d.Listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		t.Fatal(err)
	}
	s := &sink{addr: d.Addr(), messages: make(chan string, 100), clients: make(chan *smtpd.Client, 100)}
	s.Server = smtpd.New(smtpd.Config{Hostname: "mx.example", MaxSize: maxSize, Open: func(c *smtpd.Client) smtpd.Session {
		s.clients <- c
		return session{s}
	}})
	served := make(chan error)
	go func() { served <- s.Serve(d) }()
	t.Cleanup(func() {
		if err := errors.Join(s.Close(), <-served); err != nil {
			t.Error(err)
		}
		if len(s.messages) > 0 {
			t.Errorf("%.80q was stored as well", <-s.messages)
		}
	})
	return s
}

func (s *sink) hello(t *testing.T) *smtpdtest.Client {
	t.Helper()
	c := smtpdtest.Dial(t, s.addr)
	c.Do("EHLO client.example", "250")
	return c
}

func (s *sink) has(t *testing.T, want string) {
	t.Helper()
	if got := <-s.messages; got != want {
		t.Errorf("stored %.80q (%d bytes), want %.80q (%d)", got, len(got), want, len(want))
	}
}

type session struct{ *sink }

func (session) Mail(context.Context, string, *smtp.MailOptions) error { return nil }
func (session) Reset()                                                {}
func (session) Close()                                                {}
func (session) Mechanisms() []string                                  { return []string{sasl.Plain} }

func (session) Rcpt(_ context.Context, to string) error {
	if strings.HasPrefix(to, "nobody") {
		return wire.NotFound.Errorf("no such user")
	}
	return nil
}

func (s session) Data(_ context.Context, r io.Reader) error {
	message, err := io.ReadAll(r)
	if err != nil {
		return errors.New("the cause is lost")
	}
	if s.storing != nil {
		s.storing()
	}
	s.messages <- string(message)
	return nil
}

func (session) Auth(context.Context, string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, _, password string) error {
		if password != "b" {
			return smtpd.Refuse(535, "5.7.8", "Wrong")
		}
		return nil
	}), nil
}

func TestMessagesArriveAsSent(t *testing.T) {
	s := listen(t, door.Door{})
	c := s.hello(t)
	for _, message := range []string{
		"", "\r\n", ".\r\n", "..\r\n.a\r\n", "a\r\r\n", "a\r\r\n.b\r\n", "a\n.\nb\r\n", "\x00\xff\r.\r\r\n",
		strings.Repeat("x", maxSize-2) + "\r\n",
	} {
		c.Begin("a@a.example", "b@b.example")
		c.Data(message, "250")
		s.has(t, message)
		c.Begin("a@a.example", "b@b.example")
		c.Chunk(message, "250")
		s.has(t, message)
	}
}

func TestOneByteTooManyIsRefused(t *testing.T) {
	c := listen(t, door.Door{}).hello(t)
	message := strings.Repeat("x", maxSize-1) + "\r\n"
	c.Begin("", "b@b.example")
	c.Data(message, "552 5.3.4")
	c.Begin("", "b@b.example")
	c.Chunk(message, "552 5.3.4")
	c.Do("MAIL FROM:<> SIZE=6291457", "552 5.3.4")
	c.Do("MAIL FROM:<> SIZE=6291456", "250")
}

func TestNoMessageHidesAnother(t *testing.T) {
	s := listen(t, door.Door{})
	c := s.hello(t)
	for _, end := range []string{"\n.\n", "\n.\r\n", "\r\n.\n", "\r.\r", "\r.\r\n", "\r\n.\r", "\r\n\x00.\r\n", "\r\n.\r\r\n"} {
		c.Begin("a@a.example", "b@b.example")
		c.Do("DATA", "354")
		c.Do("a"+end+"MAIL FROM:<x@a.example>\r\nRCPT TO:<b@b.example>\r\nDATA\r\nb\r\n.", "250")
		if got := <-s.messages; !strings.HasSuffix(got, "DATA\r\nb\r\n") {
			t.Errorf("%q ended the message at %q", end, got)
		}
		c.Do("VRFY b", "252")
	}
}

func TestChunks(t *testing.T) {
	s := listen(t, door.Door{})
	c := s.hello(t)
	c.Send("MAIL FROM:<>\r\nRCPT TO:<b@b.example>\r\nBDAT 2\r\nabBDAT 0\r\nbdat 1\r\ncBDAT 0 last\r\n")
	for range 6 {
		c.Expect("250")
	}
	s.has(t, "abc")

	c.Chunk("QUIT\r\n", "502") // With no recipient the chunk is dropped, not obeyed.
	c.Begin("", "b@b.example")
	c.Do("BDAT 3\r\na", "250")
	c.Do("RSET", "250 2.0.0 Session reset")
	c.Do("BDAT many\r\nNOOP", "501")
	c.ExpectEnd()
}

func TestAMessageCutShortIsNotStored(t *testing.T) {
	s := listen(t, door.Door{})
	for _, start := range []string{"DATA\r\nabc\r\n", "DATA\r\nabc\r\n.", "BDAT 9 LAST\r\nabc", "BDAT 3\r\nabc"} {
		c := s.hello(t)
		c.Begin("", "b@b.example")
		c.Send(start)
		if err := c.Conn.(*net.TCPConn).CloseWrite(); err != nil {
			t.Fatal(err)
		}
		if said, _ := io.ReadAll(c); strings.Contains(string(said), "queued") {
			t.Errorf("%q was answered with %q", start, said)
		}
	}
}

func TestCommandsAreBounded(t *testing.T) {
	s := listen(t, door.Door{})
	c := s.hello(t)
	c.Do("MAIL FROM:<a\rb@a.example>", "500")
	c.Begin("", "b@b.example")
	c.Do("MAIL FROM:<other@a.example>", "503")
	c.Do("NOOP "+strings.Repeat("x", 3000), "500")
	c.ExpectEnd()

	c = s.hello(t)
	c.Begin("")
	for range 128 {
		c.Do("RCPT TO:<nobody@b.example>", "550 5.1.1")
	}
	c.Expect("421")
	c.ExpectEnd()

	c = s.hello(t)
	c.Do("QUIT\r\nMAIL FROM:<>", "221")
	c.ExpectEnd()
}

func TestSTARTTLS(t *testing.T) {
	server, client := smtpdtest.TLS(t, "mx.example")
	s := listen(t, door.Door{TLS: server})
	c := smtpdtest.Dial(t, s.addr)
	if offer := c.Do("EHLO a", "250"); !strings.Contains(offer, "STARTTLS") || strings.Contains(offer, "AUTH") {
		t.Errorf("in the clear, offered %q", offer)
	}
	c.Do("AUTH PLAIN AGEAYg==", "538")
	c.Begin("")
	c.Do("STARTTLS\r\nEHLO injected", "220")
	c.Secure(client)
	c.Do("MAIL FROM:<>", "502")
	if offer := c.Do("EHLO a", "250"); strings.Contains(offer, "STARTTLS") || !strings.Contains(offer, "AUTH PLAIN") {
		t.Errorf("under TLS, offered %q", offer)
	}
	c.Do("STARTTLS", "502")
	c.Do("AUTH PLAIN AGEAYw==", "535 5.7.8")
	c.Do("AUTH PLAIN", "334")
	c.Do("AGEAYg==", "235")
	c.Begin("", "b@b.example")
	c.Data("a\r\r\n", "250")
	s.has(t, "a\r\r\n")
}

func TestImplicitTLS(t *testing.T) {
	server, client := smtpdtest.TLS(t, "mx.example")
	s := listen(t, door.Door{TLS: server, Implicit: true})
	socket, err := tls.Dial("tcp", s.addr.String(), client)
	if err != nil {
		t.Fatal(err)
	}
	c := smtpdtest.Over(t, socket)
	c.Expect("220 mx.example")
	c.Do("EHLO a", "250")
	c.Do("AUTH PLAIN AGEAYg==", "235")
}

func TestCloseAnswersAMessageThatIsBeingStored(t *testing.T) {
	s := listen(t, door.Door{})
	idle, busy := s.hello(t), s.hello(t)
	storing, proceed := make(chan bool), make(chan bool)
	s.storing = func() { storing <- true; <-proceed }
	busy.Begin("", "b@b.example")
	busy.Send("BDAT 1 LAST\r\na")
	<-storing
	closed := make(chan error)
	go func() { closed <- s.Close() }()
	idle.Expect("421 4.3.2")
	close(proceed)
	busy.Expect("250")
	busy.Expect("421 4.3.2")
	if err := <-closed; err != nil {
		t.Error(err)
	}
	s.has(t, "a")
}
