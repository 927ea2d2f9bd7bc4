package nntp_test

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/login"
	"example.org/ums/gateways/nntp"
	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func alone(t *testing.T) *uatest.Device {
	t.Parallel()
	home := tatest.Start(t, "a.example")
	return uatest.Join(t, home, home.AddUser("alice"))
}

func certificate(t *testing.T) *tls.Config {
	return check.Must(door.Settings{Dir: t.TempDir(), Names: []string{"localhost"}, Log: slog.New(slog.DiscardHandler)}.Load())(t).Mail
}

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// offers checks the capabilities that come and go.
func (c *client) offers(want ...string) {
	c.t.Helper()
	all := c.block("CAPABILITIES", "101")
	check.Equal(c.t, "the first capability", all[0], "VERSION 2")
	all = slices.DeleteFunc(all, func(line string) bool { return !strings.HasPrefix(line, "AUTHINFO") && line != "STARTTLS" })
	check.Equal(c.t, "capabilities", strings.Join(all, "|"), strings.Join(want, "|"))
}

func TestLoggingIn(t *testing.T) {
	b := serve(alone(t))
	c := b.greeted()
	c.offers("AUTHINFO USER SASL")
	for _, command := range []string{"LIST", "GROUP ums.ops", "ARTICLE <a@b>", "OVER", "POST", "NEWGROUPS 270101 000000"} {
		c.says(command, "480")
	}
	c.says(
		"MODE READER", "200", "MODE STREAM", "501", "DATE", "111 20", "", "500", "IHAVE <a@b>", "500", "DATE now", "501", "STARTTLS", "580",
		"AUTHINFO PASS "+b.password, "482", "AUTHINFO USER alice", "381", "AUTHINFO PASS wrong", "481", "AUTHINFO PASS "+b.password, "482",
		"AUTHINFO SASL GSSAPI", "503", "AUTHINFO SASL PLAIN !", "504", "AUTHINFO SASL PLAIN", "383 =", "*", "481", "LIST", "480",
		"authinfo sasl plain "+encoded("\x00alice\x00"+b.password), "281", "AUTHINFO USER bob", "502",
	)
	c.offers()
	check.Equal(t, "help", slices.Contains(c.block("HELP", "100"), "  GROUP newsgroup"), true)
	c.says("QUIT", "205")
	c.isDropped()

	c = b.greeted()
	c.says("AUTHINFO SASL LOGIN", "383 "+encoded("Username:"), encoded("alice"), "383", encoded(b.password), "281")
	c.send("LIST\nDATE\r\n") // Commands may be sent ahead, and typed.
	for _, reply := range []string{"215", ".", "111"} {
		c.hears(reply)
	}
	c.says("GROUP "+strings.Repeat("x", 4090), "501")
	c.isDropped()
}

func TestAPasswordLeavesTheMachineOnlyOverTLS(t *testing.T) {
	alice := alone(t)
	b := serve(alice, func(_ *nntp.Config, d *door.Door) { d.Loopback, d.TLS = false, certificate(t) })
	c := b.greeted()
	c.offers("AUTHINFO", "STARTTLS")
	c.says("AUTHINFO USER alice", "483", "AUTHINFO SASL PLAIN", "483", "STARTTLS\r\nAUTHINFO USER alice", "382")
	c.startTLS()
	c.offers("AUTHINFO USER SASL")
	c.says("AUTHINFO PASS "+b.password, "482", "STARTTLS", "502", "AUTHINFO USER alice", "381", "AUTHINFO PASS "+b.password, "281")

	b = serve(alice, func(_ *nntp.Config, d *door.Door) { d.Loopback, d.Implicit, d.TLS = false, true, certificate(t) })
	c = b.dial()
	c.startTLS()
	c.hears("200")
	c.says("AUTHINFO USER alice", "381", "AUTHINFO PASS "+b.password, "281")
}

func TestASessionEndsWithItsPasswordOrItsServer(t *testing.T) {
	alice := alone(t)
	alice.KeepRunning()
	b := serve(alice)
	c, waiting := b.logIn(), b.greeted()
	alice.OK(alice.RemovePassword(b.address))
	c.hears("400 This login has ended")
	c.isDropped()
	b.server.Close()
	waiting.hears("400 The server is stopping")
	waiting.isDropped()
}

func TestAClientThatStallsIsDropped(t *testing.T) {
	alice := alone(t)
	alice.Host(target.Group, "ops", ua.TargetOptions{})
	raw(alice, "ops", uatest.FromAlice+strings.Repeat("a line of a long article\r\n", 40_000))
	alice.MustSync()
	closed := make(chan struct{}, 1)
	b := serve(alice, func(c *nntp.Config, _ *door.Door) {
		c.Patience, c.Gate = time.Second, login.NewGate(watched{alice.Agent, closed}, c.Log)
	})
	silent := b.greeted()

	// Each session is sent at once, as the server's patience is short.
	logIn := "AUTHINFO USER alice\r\nAUTHINFO PASS " + b.password + "\r\n"
	b.dial().send(logIn + strings.Repeat("ARTICLE <1@a.example>\r\n", 100))
	<-closed
	b.dial().send(logIn + "POST\r\nNewsgroups: ums.ops\r\n\r\nThe start\r\n")
	<-closed
	silent.isDropped()
	alice.Has("ops", "Plans")
}

// watched tells when a login is closed.
type watched struct {
	*ua.Agent
	closed chan<- struct{}
}

func (w watched) Login(ctx context.Context, name, password string) (*ua.Login, error) {
	opened, err := w.Agent.Login(ctx, name, password)
	if err != nil {
		return nil, err
	}
	return &ua.Login{Agent: opened.Agent, Revoked: opened.Revoked, Close: func() { opened.Close(); w.closed <- struct{}{} }}, nil
}
