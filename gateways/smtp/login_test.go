package smtp_test

import (
	"strings"
	"testing"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/internal/smtpd/smtpdtest"
	"example.org/ums/internal/check"
)

func TestNothingIsTakenBeforeALogin(t *testing.T) {
	b := newBridge(t)
	c := b.hello()
	c.Do("MAIL FROM:<"+alice+">", "530 5.7.0")
	c.Do("RCPT TO:<"+alice+">", "5")
	c.Do("AUTH CRAM-MD5", "504")
	wrong, unknown := c.Do(plain("", alice, "guess"), "535 5.7.8"), c.Do(plain("", "nobody", b.password), "535")
	if wrong != unknown {
		t.Errorf("a wrong password gets %q, and an unknown name %q", wrong, unknown)
	}
	c.Do(plain(bob, alice, b.password), "535")
	c.Do("AUTH PLAIN =", "535")
	c.Do("AUTH LOGIN "+encoded("alice"), "334")
	c.Do("*", "501")
	b.broken.Store(true)
	if reply := c.Do(plain("", alice, b.password), "454 4.7.0"); strings.Contains(reply, "secret") {
		t.Errorf("a stranger is told %q", reply)
	}
	b.broken.Store(false)
	c.Do("MAIL FROM:<"+alice+">", "530")

	c.Do("AUTH LOGIN", "334 "+encoded("Username:"))
	c.Do(encoded("Alice"), "334 "+encoded("Password:"))
	c.Do(encoded(b.password), "235")
	c.Do("EHLO again.example", "250")
	c.Do(plain("", alice, b.password), "503")
	c.Begin(alice, alice)
}

func TestOffLoopbackAPasswordNeedsTLS(t *testing.T) {
	b := newBridge(t)
	server, client := smtpdtest.TLS(t, "mail.a.example")
	c := smtpdtest.Dial(t, b.listen(door.Door{TLS: server}))
	if offer := c.Do("EHLO laptop.example", "250"); strings.Contains(offer, "AUTH") || !strings.Contains(offer, "STARTTLS") {
		t.Errorf("it offers %q", offer)
	}
	c.Do(plain("", alice, b.password), "538 5.7.11")
	c.Do("STARTTLS", "220")
	c.Secure(client)
	for _, c := range []*smtpdtest.Client{c, b.dialTLS(b.listen(door.Door{TLS: server, Implicit: true}), client)} {
		if offer := c.Do("EHLO laptop.example", "250"); !strings.Contains(offer, "AUTH PLAIN LOGIN") {
			t.Errorf("it offers %q", offer)
		}
		c.Do(plain("", alice, b.password), "235")
	}
}

func TestALoginEndsHoweverItsConnectionDoes(t *testing.T) {
	b := newBridge(t)
	b.loggedIn().Do("QUIT", "221")
	b.loggedIn().Close()

	cut := b.loggedIn()
	cut.Begin(alice, alice)
	cut.Do("DATA", "354")
	cut.Send(note)
	cut.Close()

	// RFC 3207 section 4.2: nothing learnt before TLS counts after it.
	server, client := smtpdtest.TLS(t, "mail.a.example")
	c := smtpdtest.Dial(t, b.listen(door.Door{TLS: server, Loopback: true}))
	c.Do("EHLO laptop.example", "250")
	c.Do(plain("", alice, b.password), "235")
	c.Do("STARTTLS", "220")
	c.Secure(client)
	c.Do("EHLO laptop.example", "250")
	c.Do("MAIL FROM:<"+alice+">", "530")

	check.Eventually(t, "every login is closed", func() bool { return b.open.Load() == 0 })
	b.wantNothingSent()
	b.loggedIn() // This one is left to Close.
}

func TestRemovingAPasswordEndsItsConnections(t *testing.T) {
	b := newBridge(t)
	idle, busy := b.loggedIn(), b.loggedIn()
	busy.Begin(alice, alice)
	busy.Do("DATA", "354")
	busy.Send(note)
	check.OK(t, b.agent.RemovePassword("test"))
	for _, c := range []*smtpdtest.Client{idle, busy} {
		c.Expect("421 4.7.0 This login has been revoked")
		c.ExpectEnd()
	}
	b.hello().Do(plain("", alice, b.password), "535")
	b.wantNothingSent()
}
