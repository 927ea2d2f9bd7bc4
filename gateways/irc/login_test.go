package irc_test

import (
	"crypto/tls"
	"encoding/base64"
	"net"
	"strings"
	"testing"
	"time"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/irc/irctest"
	"example.org/ums/internal/check"
	"example.org/ums/ua/uatest"
)

func plain(name, password string) string {
	return "AUTHENTICATE " + base64.StdEncoding.EncodeToString([]byte("\x00"+name+"\x00"+password))
}

func TestLoggingIn(t *testing.T) {
	b := newBridge(uatest.NewWorld(t).Alice)
	for _, login := range [][2]string{
		{"Alice", b.password}, {"alice@a.example", b.password}, {"other", "alice:" + b.password}, {"other", "alice@a.example:" + b.password},
	} {
		c := b.dial()
		c.Send("PASS "+login[1], "NICK "+login[0], "USER u 0 * :U")
		c.Want(`^:irc.example 001 alice :.* alice!alice@a.example$`)
		c.Want(` 005 alice CHATHISTORY=1000 `)
	}
	for _, lines := range []string{"NICK alice", "PASS wrong\r\nNICK alice", "PASS " + b.password + "\r\nNICK bob"} {
		c := b.dial()
		c.Send(lines, "USER u 0 * :U")
		c.Want(` 464 `)
		check.Equal(t, "the last line", c.Ended()[0].Command, "ERROR")
	}

	c := b.dial()
	answers(t, c, "CAP LS 302", `CAP \* LS :.*draft/chathistory .*sasl=PLAIN`)
	answers(t, c, "CAP REQ :sasl nonesuch", `CAP \* NAK`)
	answers(t, c, "CAP REQ :sasl batch", `CAP \* ACK :sasl batch`)
	answers(t, c, "NICK x\r\nUSER u 0 * :U\r\nJOIN #ops", ` 451 `)
	answers(t, c, "AUTHENTICATE EXTERNAL", ` 908 \* PLAIN`, ` 904 `)
	answers(t, c, "AUTHENTICATE PLAIN\r\nAUTHENTICATE *", `^AUTHENTICATE \+$`, ` 906 `)
	answers(t, c, "AUTHENTICATE PLAIN\r\n"+plain("alice", "wrong"), ` 904 `)
	answers(t, c, "AUTHENTICATE PLAIN\r\n"+plain("alice", b.password), ` 900 \* alice!\S+ alice `, ` 903 `)
	answers(t, c, "CAP END", ` 001 alice `, ` 376 `)
	answers(t, c, "CAP REQ -sasl\r\nCAP LIST", `CAP alice LIST :batch$`)
	answers(t, c, "NICK bob", ` 447 `)
	answers(t, c, "PASS x", ` 462 `)
	answers(t, c, "MODE alice", ` 221 `)
	answers(t, c, "OPER a b", ` 421 alice OPER `)
	answers(t, c, "KICK", ` 461 `)

	b.OK(b.RemovePassword("irc"))
	c.Want(`^ERROR :Your password has been removed`)
}

func TestPasswordsNeedTLSOffLoopback(t *testing.T) {
	b := newBridge(uatest.NewWorld(t).Alice)
	certificates := check.Must(door.Settings{Dir: t.TempDir(), Names: []string{"localhost"}, Log: quiet}.Load())(t)
	trusting := &tls.Config{InsecureSkipVerify: true}
	b.start(func(d *door.Door) { d.Loopback, d.TLS = false, certificates.Mail })

	c := b.dial()
	offered := c.Ask("CAP LS")[0].Text()
	check.Equal(t, "offering TLS and no SASL", strings.Contains(offered, "tls") && !strings.Contains(offered, "sasl"), true)
	answers(t, c, "AUTHENTICATE PLAIN", ` 904 .*needs TLS`)
	c.Send("PASS " + b.password)
	c.Want(`^ERROR :.*needs TLS`)

	c = b.dial()
	c.Send("STARTTLS", "QUIT :slipped in ahead of the handshake")
	c.Want(` 670 `)
	irctest.Over(t, tls.Client(c.Conn, trusting)).LogIn("alice", b.password)

	b.start(func(d *door.Door) { d.Loopback, d.TLS, d.Implicit = false, certificates.Mail, true })
	irctest.Over(t, tls.Client(check.Must(net.Dial("tcp", b.at))(t), trusting)).LogIn("alice", b.password)
}

func TestSilenceAndNoiseEndAConnection(t *testing.T) {
	b := newBridge(uatest.NewWorld(t).Alice)
	chatterer := b.dial()
	chatterer.Send(strings.Repeat("CAP LIST\r\n", 99) + "CAP LIST")
	chatterer.Want(`^ERROR :Too many lines`)

	b.config.Patience = 3 * time.Second
	b.start(func(*door.Door) {})
	stranger, deaf := b.dial(), b.connect()
	stranger.Want(`^ERROR :Timed out`)
	deaf.Deaf = true
	deaf.Want(`^ERROR :Ping timeout`)
}
