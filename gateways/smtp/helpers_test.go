package smtp_test

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"io"
	"log/slog"
	"net"
	"sync/atomic"
	"testing"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/internal/smtpd/smtpdtest"
	"example.org/ums/gateways/login"
	"example.org/ums/gateways/smtp"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

const (
	alice, bob, carol = "alice@a.example", "bob@a.example", "carol@a.example"
	note              = "From: Alice <alice@a.example>\r\nSubject: note\r\n\r\ntext\r\n"
	maxSize           = 4 << 20
)

// bridge is alice's agent with a gateway, at a real server.
type bridge struct {
	*testing.T
	home     *tatest.Server
	agent    *ua.Agent
	password string
	server   *smtp.Server

	open   atomic.Int64 // logins not yet closed
	broken atomic.Bool  // passwords cannot be checked
}

func newBridge(t *testing.T) *bridge {
	t.Parallel()
	b := &bridge{T: t, home: tatest.Start(t, "a.example")}
	b.agent = b.join("alice")
	b.password = check.Must(b.agent.AddPassword("test"))(t)
	ran := make(chan error)
	go func() { ran <- b.agent.Run(t.Context()) }()
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	b.server = smtp.New(smtp.Config{Gate: login.NewGate(b, log), MaxSize: maxSize, Log: log})
	t.Cleanup(func() {
		if err := b.server.Close(); err != nil || b.open.Load() != 0 {
			t.Errorf("closing: %v, with %d logins left open", err, b.open.Load())
		}
		if err := <-ran; !errors.Is(err, context.Canceled) {
			t.Errorf("the agent ended with %v", err)
		}
	})
	return b
}

func (b *bridge) join(name keys.Name) *ua.Agent {
	return uatest.Join(b.T, b.home, b.home.AddUser(name)).Agent
}

// Login counts logins. Closing one twice panics.
func (b *bridge) Login(ctx context.Context, name, password string) (*ua.Login, error) {
	if b.broken.Load() {
		return nil, errors.New("cannot read /secret/path")
	}
	user, err := b.agent.Login(ctx, name, password)
	if err == nil {
		b.open.Add(1)
		end := user.Close
		user.Close = func() { end(); b.open.Add(-1) }
	}
	return user, err
}

// listen serves a port on loopback, on the terms of d.
func (b *bridge) listen(d door.Door) net.Addr {
	d.Listener = check.Must(door.DefaultCaps(slog.Default()).Open("127.0.0.1:0", false, nil))(b).Listener
	go func() { _ = b.server.Serve(d) }()
	return d.Addr()
}

func (b *bridge) hello() *smtpdtest.Client {
	b.Helper()
	c := smtpdtest.Dial(b, b.listen(door.Door{Loopback: true}))
	c.Do("EHLO laptop.example", "250")
	return c
}

func (b *bridge) loggedIn() *smtpdtest.Client {
	b.Helper()
	c := b.hello()
	c.Do(plain("", alice, b.password), "235")
	return c
}

func (b *bridge) dialTLS(address net.Addr, config *tls.Config) *smtpdtest.Client {
	c := smtpdtest.Over(b, check.Must(tls.Dial("tcp", address.String(), config))(b))
	c.Expect("220")
	return c
}

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func plain(identity, name, password string) string {
	return "AUTH PLAIN " + encoded(identity+"\x00"+name+"\x00"+password)
}

// mailIn syncs, and returns what a folder has, as a mail client gets it.
func mailIn(t *testing.T, agent *ua.Agent, name ua.Folder) (all []string) {
	t.Helper()
	check.OK(t, agent.Sync(t.Context()))
	for _, c := range check.Must(agent.Look(check.Must(agent.Folder(name))(t).ID, ua.Revision{}))(t).Copies {
		all = append(all, string(check.Must(io.ReadAll(check.Must(agent.Mail(t.Context(), c.Message))(t)))(t)))
	}
	return all
}

// awaitMail returns the one message that comes to an inbox.
func awaitMail(t *testing.T, agent *ua.Agent) string {
	t.Helper()
	var all []string
	check.Eventually(t, "mail has come", func() bool { all = mailIn(t, agent, ua.Inbox); return all != nil })
	if len(all) != 1 {
		t.Fatalf("%d messages have come", len(all))
	}
	return all[0]
}

func (b *bridge) wantNothingSent() {
	b.Helper()
	if sent := mailIn(b.T, b.agent, ua.Sent); sent != nil {
		b.Errorf("Sent has %.200q", sent)
	}
	for d, err := range b.agent.Outbox() {
		b.Errorf("the outbox has %+v, %v", d, err)
	}
}
