package mx_test

import (
	"crypto/tls"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/emersion/go-smtp"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/internal/smtpd/smtpdtest"
	"example.org/ums/gateways/mx"
)

// old is a server that would relay for anyone, and keeps what it is sent.
type old struct {
	stored
	conn *smtp.Conn
	kept chan stored
}

func startOld(t *testing.T) (address string, kept chan stored) {
	t.Helper()
	kept = make(chan stored, 10)
	server := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) { return &old{conn: c, kept: kept}, nil }))
	server.TLSConfig, _ = smtpdtest.TLS(t, "old.example")
	server.TLSConfig.MinVersion, server.TLSConfig.MaxVersion = tls.VersionTLS10, tls.VersionTLS11 // It is old.
	listener := listen(t)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() {
		if len(kept) > 0 {
			t.Errorf("%.400q was passed on as well", (<-kept).mail)
		}
	})
	return listener.Addr().String(), kept
}

func (o *old) Mail(from string, _ *smtp.MailOptions) error {
	if _, secure := o.conn.TLSConnectionState(); !secure || o.conn.Hostname() != hostname {
		return &smtp.SMTPError{Code: 530, Message: "Who are you?"}
	}
	o.from = from
	return nil
}

func (o *old) Rcpt(to string, _ *smtp.RcptOptions) error {
	switch name, _, _ := strings.Cut(to, "@"); name {
	case "nobody":
		return &smtp.SMTPError{Code: 550, EnhancedCode: smtp.EnhancedCode{5, 1, 6}, Message: "Has left"}
	case "busy":
		return &smtp.SMTPError{Code: 421, Message: "Going down"}
	}
	o.to = append(o.to, to)
	return nil
}

func (o *old) Data(r io.Reader) error {
	mail, err := io.ReadAll(r)
	if o.mail = string(mail); strings.Contains(o.mail, "virus") {
		return &smtp.SMTPError{Code: 554, EnhancedCode: smtp.EnhancedCode{5, 7, 0}, Message: "Infected"}
	}
	if err == nil {
		o.kept <- o.stored
	}
	return err
}

func (o *old) Reset()      { o.stored = stored{} }
func (*old) Logout() error { return nil }

func TestUnknownNamesGoToTheOldServer(t *testing.T) {
	address, kept := startOld(t)
	g := start(t, mx.Config{OldServer: strings.Replace(address, "127.0.0.1", "old.example", 1)})
	g.internet.Add("old.example A 127.0.0.1", `there.example TXT "v=spf1 -all"`)
	c := g.hello(g.outer)
	c.Begin("bob@there.example", "dave@here.example", "erin@here.example")
	c.Do("RCPT TO:<nobody@here.example>", "550 5.1.6 Has left")
	c.Do("RCPT TO:<"+alice+">", "452 4.5.3")
	for _, to := range []string{"a@there.example", "a%there.example@here.example", "there.example!a@here.example", `"a@there.example"@here.example`} {
		c.Do("RCPT TO:<"+to+">", "550 5.7.1")
	}
	c.Chunk(note+"a\r.\r\nb\n.\nc", "250")
	got := <-kept
	trace, rest := got.split()
	if rest != note+"a\r\n.\r\nb\r\n.\r\nc\r\n" || got.from != "bob@there.example" || !slices.Equal(got.to, []string{"dave@here.example", "erin@here.example"}) {
		t.Errorf("passed on %+v", got)
	}
	if !strings.HasPrefix(trace, "X-Spam-Flag: YES\r\nAuthentication-Results: ") {
		t.Errorf("the trace is %q", trace)
	}

	c.Begin("")
	c.Do("RCPT TO:<nobody@here.example>", "550")
	c.Do("RCPT TO:<"+alice+">", "250")
	c.Do("RCPT TO:<dave@here.example>", "452 4.5.3")
	c.Data(note, "250")
	g.next()
}

func TestWhatTheOldServerDoesNotTakeIsNotAccepted(t *testing.T) {
	address, _ := startOld(t)
	g := start(t, mx.Config{OldServer: address, MaxSize: 2 << 20})
	c := g.hello(g.inner)
	c.Begin("", "dave@here.example")
	c.Data(note+"virus\r\n", "554 5.7.0 Infected")
	c.Begin("", "dave@here.example")
	c.Data(note+strings.Repeat("0123456789\r\n", 200_000), "552")
	c.Begin("", "dave@here.example")
	c.Do("RCPT TO:<busy@here.example>", "451")
	c.Data(note, "451")
}

func TestAnOldServerThatIsDownDefersOnlyItsOwnMail(t *testing.T) {
	down := listen(t)
	go func() {
		for conn, err := down.Accept(); err == nil; conn, err = down.Accept() {
			_, _ = io.WriteString(conn, "554 No service\r\n")
			conn.Close()
		}
	}()
	g := start(t, mx.Config{OldServer: down.Addr().String()})
	c := g.hello(g.outer)
	c.Begin("")
	c.Do("RCPT TO:<dave@here.example>", "451 4.3.0")
	c.Do("RCPT TO:<"+alice+">", "250")
	c.Data(note, "250")
	g.next()
}

func TestAnOldServerThatIsThisOne(t *testing.T) {
	listener := listen(t)
	g := start(t, mx.Config{OldServer: listener.Addr().String()})
	go func() { _ = g.server.Serve(door.Door{Listener: listener}) }()
	c := g.hello(g.inner)
	c.Begin("")
	c.Do("RCPT TO:<dave@here.example>", "451 4.4.5")
}
