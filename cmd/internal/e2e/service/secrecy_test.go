package service

import (
	"encoding/base64"
	"io"
	"net"
	"regexp"
	"strings"
	"testing"

	"github.com/emersion/go-smtp"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

// marked is in every subject, body, name and wrong password.
const marked = "zyxmarked"

func letter(from, to string, fields ...string) []string {
	return append(fields, "From: "+marked+" <"+from+">", "To: "+to, "Subject: "+marked+" subject", "Message-ID: <"+marked+"@x.example>",
		`Content-Type: multipart/mixed; boundary="b"`, "", "--b", "", marked+" body", "--b",
		`Content-Disposition: attachment; filename="`+marked+`.txt"`, "", marked, "--b--")
}

func plain(name, password string) string {
	return base64.StdEncoding.EncodeToString([]byte("\x00" + name + "\x00" + password))
}

// babble sends lines and reads until the server has hung up.
func (c *talk) babble(lines ...string) {
	c.send(lines...)
	// A reset is as good as an end.
	_ = c.Conn.(*net.TCPConn).CloseWrite()
	_, _ = io.Copy(io.Discard, c.in)
}

func TestTheLogHasNothingThatAnyoneWrote(t *testing.T) {
	s := newSite(t, "mx", "smtp", "smtps", "imap", "imaps", "irc", "ircs", "nntp", "nntps", "web")
	s.Configure(`#log_format = "text"`, `log_format = "json"`)
	s.useSmarthost(startSmarthost(t, func(string) error {
		return &smtp.SMTPError{Code: 554, EnhancedCode: smtp.EnhancedCode{5, 7, 1}, Message: "we dislike " + marked}
	}))
	b := s.peer()
	s.open()
	join := s.Umsd("user", "add", "erin")
	password := s.Umsd("user", "add", "carol", "--hosted")
	alice, bob := s.AddUser("alice"), b.AddUser("bob")
	bob.Ums("new", "room", marked+"far")
	invite := regexp.MustCompile(`ums-invite-\w+`).FindString(bob.Ums("invite", marked+"far"))
	alice.Send(bob.Address, "-s", marked, "-m", marked, "-a", rig.WriteFile(t, marked+".txt", marked), "--wait")
	alice.Ums("new", "group", "dev")
	alice.Ums("list", "open", "dev")
	alice.Ums("new", "room", marked+"near")
	hook := strings.TrimSpace(alice.Ums("hook", "add", marked+"near"))

	mx := s.greet("mx").mail("x@far.example", "carol@a.example", letter("x@far.example", "carol@a.example")...).until("^250 ")
	mx.send("MAIL FROM:<x@far.example>", "RCPT TO:<dev+confirm-"+marked+"@a.example>").until("^55")
	mx.send("RCPT TO:<" + invite + "@a.example>").until("^55")

	submission := s.greet("smtp").send("AUTH PLAIN " + plain(password, marked)).until("^535 ")
	submission.send("AUTH PLAIN " + plain("carol", password)).until("^235 ")
	submission.mail("carol@a.example", "x@far.example", letter("carol@a.example", "x@far.example")...).until("^250 ")
	awaitLog(t, s.Server, `"via":"smtp","reason":"invalid","status":"5.7.1"`)

	imap := s.dial("imap").send("a LOGIN carol " + marked).until("^a NO")
	imap.send("b LOGIN carol "+password, "c CREATE "+marked, "d SELECT INBOX", "e SEARCH TEXT "+marked, "f FETCH 1 BODY[]",
		"g COPY 1 "+marked+"absent", "h APPEND "+marked+" {9+}", marked, "i FETCH 1 BODY["+marked+"]", "j NOOP").until("^j OK")
	imap.babble("k SEARCH SINCE "+marked, "l "+marked)

	s.dial("irc").send("PASS "+marked+"2", "NICK carol", "USER carol 0 * :"+marked).until(" 464 ")
	irc := s.dial("irc").send("PASS "+password, "NICK carol", "USER carol 0 * :"+marked).until(" 001 ")
	irc.send("JOIN #"+marked+"far "+invite).until(" 366 ").send("PRIVMSG #"+marked+"far :"+marked, "PRIVMSG alice :"+marked, "AWAY :"+marked).until(" 306 ")

	nntp := s.dial("nntp").send("AUTHINFO USER "+password, "AUTHINFO PASS "+marked+"3").until("^481 ")
	nntp.send("AUTHINFO USER carol", "AUTHINFO PASS "+password, "GROUP "+marked, "POST").until("^340 ")
	nntp.send(append(letter("carol@a.example", "x@far.example", "Newsgroups: "+marked), ".")...).until("^441 ")

	for url, kind := range map[string]string{hook: "text/plain", hook + "?" + marked: "application/json", hook + marked: "text/plain"} {
		response, err := client.Post(url, kind, strings.NewReader(marked))
		check.OK(t, err)
		response.Body.Close()
	}

	// What a hosted account's agent has to say of a room that is out of reach.
	b.Stop()
	irc.send("PRIVMSG #"+marked+"far :"+marked, "QUIT :"+marked).until("ERROR ")
	s.dial("imap").send("a LOGIN carol "+password, "b SELECT INBOX", "c LOGOUT").until("^c OK")
	awaitLog(t, s.Server, `"msg":"delivery waits"`)

	// Clients that speak the wrong protocol, or lose their place in the right one.
	s.at["ums"] = regexp.MustCompile(`ready: a.example on (\S+),`).FindStringSubmatch(s.Stderr.String())[1]
	for port := range s.at {
		for _, first := range []string{marked + " " + password, "a " + password, "a LOGIN " + password + " (" + marked, "PRI * HTTP/2.0 " + marked} {
			s.dial(port).babble(first, alice.Phrase, join)
		}
	}
	s.Stop()

	log := s.Stderr.String() + b.Stderr.String()
	for _, secret := range []string{marked, password, join, invite, hook[strings.LastIndex(hook, "/")+1:], alice.Phrase, s.Phrase} {
		secret = secret[max(0, len(secret)-40):]
		for line := range strings.Lines(log) {
			if rig.Leaks([]byte(line), secret) || rig.Leaks([]byte(strings.ToLower(line)), strings.ToLower(secret)) {
				t.Errorf("%q is in %s", secret, line)
			}
		}
	}
	failures := 0
	events := regexp.MustCompile(`(?m)^ready: .*\n`).ReplaceAllString(s.Stderr.String(), "")
	for _, event := range rig.Decode[struct{ Msg, From string }](t, events) {
		if event.Msg == "login failed" && event.From == "127.0.0.1" {
			failures++
		}
	}
	if failures != 4 {
		t.Errorf("%d failed logins are logged with their address", failures)
	}
}
