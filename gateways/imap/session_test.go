package imap_test

import (
	"encoding/base64"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

func TestLogin(t *testing.T) {
	b := newBridge(t)
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

	c := b.connect()
	c.check("ID NIL", `* ID ("name" "ums")`)
	c.check("SELECT INBOX", "BAD …")
	c.check("LOGIN alice wrong", "NO [AUTHENTICATIONFAILED] …")
	c.check("AUTHENTICATE CRAM-MD5", "NO …")
	c.check("AUTHENTICATE PLAIN "+encode("\x00alice@a.example\x00"+b.password), "OK [CAPABILITY …")
	offered := strings.Fields(c.do("CAPABILITY")[0])
	for name := range strings.FieldsSeq(`IMAP4rev1 IMAP4rev2 IDLE MOVE UIDPLUS SPECIAL-USE LIST-EXTENDED LIST-STATUS ESEARCH
		SEARCHRES NAMESPACE LITERAL+ UTF8=ACCEPT ID QUOTA CHILDREN STATUS=SIZE BINARY APPENDLIMIT=1073741824`) {
		if !slices.Contains(offered, name) {
			t.Errorf("%s is not among %s", name, offered)
		}
	}
	c.check("NAMESPACE", `* NAMESPACE (("" "/")) NIL NIL`)
	c.check("LOGOUT", "* BYE …")

	c = b.connect()
	c.say("a AUTHENTICATE LOGIN")
	c.hear("+ " + encode("Username:"))
	c.say(encode("alice"))
	c.hear("+ " + encode("Password:"))
	c.say(encode(b.password))
	c.hear("a OK …")

	c = b.connect()
	c.say("a AUTHENTICATE PLAIN")
	c.hear("+ ")
	c.say("*")
	c.hear("a BAD …")
}

func TestRemovingThePasswordEndsItsConnections(t *testing.T) {
	b := newBridge(t)
	quiet, idle := b.client(), b.client("SELECT INBOX")
	idle.say("a IDLE")
	idle.hear("+ …")
	check.OK(t, b.RemovePassword("test"))
	quiet.hearEnd("* BYE [EXPIRED] …")
	idle.hearEnd("* BYE [EXPIRED] …")
}

func TestCloseEndsEveryLogin(t *testing.T) {
	b := newBridge(t)
	var open atomic.Int32
	b.admitted = func(login *ua.Login) {
		open.Add(1)
		end := login.Close
		login.Close = func() { end(); open.Add(-1) }
	}
	clients := []*client{b.connect(), b.client(), b.client("SELECT INBOX")}
	clients[2].say("a IDLE")
	clients[2].hear("+ …")
	if b.stop(); open.Load() != 0 {
		t.Errorf("%d logins are still open", open.Load())
	}
	for _, c := range clients {
		c.hearEnd("* BYE [UNAVAILABLE] …")
	}
}

func TestAPanicEndsOneConnection(t *testing.T) {
	b := newBridge(t)
	var logins atomic.Int32
	b.admitted = func(login *ua.Login) {
		if logins.Add(1) > 1 {
			login.Agent = nil
		}
	}
	sound, broken := b.client(), b.client()
	broken.say("a SELECT INBOX")
	if line, err := broken.lines.ReadString('\n'); err == nil {
		t.Errorf("heard %q", line)
	}
	sound.do("SELECT INBOX")
}

func TestQuota(t *testing.T) {
	b := newBridge(t)
	tatest.Operate(b.home, wire.SetQuota, wire.Account{Name: "alice", Quota: 1 << 20})
	c := b.client("SELECT INBOX")
	big := "APPEND INBOX (\\Deleted) " + literal(mail("big")+strings.Repeat("x DELETE INBOX\r\n", 40_000))
	c.do(big)
	c.check("GETQUOTAROOT INBOX", `* QUOTAROOT INBOX ""`, `* QUOTA "" (STORAGE 6… 1024)`)
	c.check("STATUS INBOX (DELETED DELETED-STORAGE)", "* STATUS INBOX (DELETED 1 DELETED-STORAGE 625)")
	c.check(big, "NO [OVERQUOTA] …")
	c.check("EXPUNGE", "* 1 EXPUNGE")
	c.do(big)
}
