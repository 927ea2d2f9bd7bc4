package smtp_test

import (
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

func TestMailArrivesWithoutBccOrTheWritersPlace(t *testing.T) {
	b := newBridge(t)
	readers := []*ua.Agent{b.join("bob"), b.join("carol")}
	body := "\r\n.\r\n..dots\r\nGrüße " + strings.Repeat("x", 300_000) + "\r\n"
	c := b.loggedIn()
	c.Begin("Alice+tag@a.example", bob, carol)
	c.Data("From: Alice <alice@a.example>\r\nTo: bob@a.example\r\nBcc: carol@a.example\r\n"+body, "250")

	// The server has it by now, with nothing more from the bridge.
	b.home.Restart()
	if unsent := check.Must(b.agent.Unsent())(t); unsent != nil {
		t.Errorf("only the bridge has %+v", unsent)
	}
	for _, reader := range readers {
		mail := awaitMail(t, reader)
		head, whole := strings.CutSuffix(mail, body)
		if !whole || !strings.Contains(head, "Message-ID: ") || !strings.Contains(head, "Date: ") {
			t.Errorf("%s got %.500q", reader.Address(), mail)
		}
		for _, secret := range []string{"Bcc", "laptop.example", "127.0.0.1"} {
			if strings.Contains(head, secret) {
				t.Errorf("%s is told of %s in %q", reader.Address(), secret, head)
			}
		}
	}
	if sent := mailIn(t, b.agent, ua.Sent); len(sent) != 1 {
		t.Errorf("Sent has %d copies", len(sent))
	}
}

func TestEachMessageHasItsOwnEnvelope(t *testing.T) {
	b := newBridge(t)
	first, second := b.join("bob"), b.join("carol")
	c := b.loggedIn()
	c.Begin(alice, carol)
	c.Do("RSET", "250")
	c.Begin(alice, bob)
	c.Data(note+"for bob\r\n", "250")
	c.Begin("", carol)
	c.Chunk(note+"for carol\r\n", "250")
	if one, other := awaitMail(t, first), awaitMail(t, second); !strings.Contains(one, "for bob") || !strings.Contains(other, "for carol") {
		t.Errorf("bob got %q, and carol %q", one, other)
	}
}

func TestAUserSendsOnlyAsThemselves(t *testing.T) {
	b := newBridge(t)
	c := b.loggedIn()
	for _, from := range []string{bob, "alice@b.example", `"alice@a.example"@b.example`} {
		c.Do("MAIL FROM:<"+from+">", "553 5.7.1")
	}
	for _, header := range []string{
		"From: " + bob,
		"From: " + alice + "\r\nFrom: " + bob,
		"From: " + alice + ", " + bob,
		"From: " + alice + "\r\nSender: " + bob,
	} {
		c.Begin(alice, alice)
		c.Data(header+"\r\n\r\ntext\r\n", "550 5.7.1")
	}
	b.wantNothingSent()
}

func TestAWrongRecipientIsRefusedAlone(t *testing.T) {
	b := newBridge(t)
	reader := b.join("bob")
	c := b.loggedIn()
	c.Begin(alice)
	if reply := c.Do("RCPT TO:<nobody@a.example>", "550 5.1.1"); !strings.Contains(reply, "nobody") {
		t.Errorf("the reply is %q", reply)
	}
	c.Do("RCPT TO:<bob@-.example>", "553 5.1.3")
	c.Do("RCPT TO:<"+bob+">", "250")
	c.Data(note, "250")
	awaitMail(t, reader)
}

func TestOverSizeAndOverQuota(t *testing.T) {
	b := newBridge(t)
	c := b.loggedIn()
	c.Do("MAIL FROM:<"+alice+"> SIZE=5000000", "552")
	c.Begin(alice, alice)
	c.Data(note+strings.Repeat("x", maxSize)+"\r\n", "552 5.3.4")

	tatest.Operate(b.home, wire.SetQuota, wire.Account{Name: "alice", Quota: 1 << 20})
	large := note + strings.Repeat("x", 600<<10) + "\r\n"
	for _, try := range [][2]string{{large, "250"}, {large, "452 4.2.2"}, {note, "250"}} {
		c.Begin(alice, alice)
		c.Data(try[0], try[1])
	}
	if sent := mailIn(t, b.agent, ua.Sent); len(sent) != 2 {
		t.Errorf("Sent has %d messages", len(sent))
	}
}

func TestOfflineTheClientKeepsItsMail(t *testing.T) {
	b := newBridge(t)
	c := b.loggedIn()
	c.Begin(alice, alice)
	b.home.Stop()
	c.Data(note, "451 4.4.1")
	late := b.loggedIn()
	late.Begin(alice)
	late.Do("RCPT TO:<"+bob+">", "451 4.4.1")

	b.home.Restart()
	check.Eventually(t, "the bridge is back", func() bool { return b.agent.Sync(t.Context()) == nil })
	b.wantNothingSent()
	c.Begin(alice, alice)
	c.Data(note, "250")
}
