package service

import (
	"net"
	"net/textproto"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/emersion/go-milter"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestAStopSaysGoodbyeAndOutlastsStuckClients(t *testing.T) {
	s := newSite(t, "mx", "smtp", "smtps", "imap", "imaps", "irc", "ircs", "nntp", "nntps", "web")
	s.open()
	password := s.Umsd("user", "add", "carol", "--hosted")
	s.greet("mx").mail("x@far.example", "carol@a.example", "Subject: large", "", strings.Repeat("0123456789abcd\r\n", 1<<16)).until("^250 ")
	goodbyes := map[*talk]string{
		s.greet("smtp"): "^421 ",
		s.greet("mx").send("MAIL FROM:<x@far.example>", "RCPT TO:<carol@a.example>", "DATA").until("^354 ").send("Subject: half"): "^421 ",
		s.dial("imap").send("a LOGIN carol "+password, "b SELECT INBOX", "c IDLE").until("^+ "):                                   "^* BYE ",
		s.dial("irc").send("PASS "+password, "NICK carol", "USER carol 0 * :Carol").until(" 001 "):                                "ERROR ",
		s.dial("nntp").send("AUTHINFO USER carol", "AUTHINFO PASS "+password).until("^281 "):                                      "^400 ",
		s.dial("imap").until("^* OK"): "^* BYE ",
		s.dial("nntp").until("^200 "): "^400 ",
	}

	// One client asks for more than any buffer holds and reads none of it, and at each
	// port another stops after its first byte.
	deaf := s.dial("imap").send("a LOGIN carol "+password, "b SELECT INBOX").until("^b OK")
	deaf.send(strings.Repeat("c FETCH 1 BODY.PEEK[]\r\n", 100)).until("FETCH")
	for port := range s.at {
		check.Must(s.dial(port).Write([]byte{0x16}))(t)
	}
	s.dial("web").send("POST /lists/dev@a.example HTTP/1.1", "Host: a.example", "Content-Length: 1000", "")

	s.Signal(syscall.SIGTERM)
	for c, goodbye := range goodbyes {
		c.until(goodbye)
	}
	s.Exits(0) // It would be 1 if the server had given up waiting.
	s.WantClean()
}

// slowFilter is a milter that has seen the whole of a message, and takes its time.
type slowFilter struct {
	milter.NoOpMilter
	seen, proceed chan struct{}
}

func (f slowFilter) Headers(textproto.MIMEHeader, *milter.Modifier) (milter.Response, error) {
	return milter.RespContinue, nil
}

func (f slowFilter) Body(*milter.Modifier) (milter.Response, error) {
	close(f.seen)
	<-f.proceed
	return milter.RespAccept, nil
}

// Past the grace, which a loaded machine may use up, the mail must be refused and not kept.
func TestMailThatHasArrivedIsAnsweredTruly(t *testing.T) {
	s := newSite(t, "mx")
	filter := slowFilter{seen: make(chan struct{}), proceed: make(chan struct{})}
	listener := check.Must(net.Listen("tcp", rig.FreeAddress(t)))(t)
	defer listener.Close()
	go (&milter.Server{NewMilter: func() milter.Milter { return filter }}).Serve(listener) //nolint:errcheck // It ends with its listener.
	s.Configure(`#milters = ["127.0.0.1:11332"]`, `milters = ["`+listener.Addr().String()+`"]`)
	s.open()
	alice, idle := s.AddUser("alice"), s.greet("mx")
	mx := s.greet("mx").mail("x@far.example", alice.Address, "Subject: last", "", "Just in time.")
	next(t, filter.seen)

	began := time.Now()
	s.Signal(syscall.SIGTERM)
	idle.until("^421 ")
	close(filter.proceed)
	verdict, _ := mx.in.ReadString('\n')
	if !strings.HasPrefix(verdict, "250 ") && time.Since(began) < 5*time.Second {
		t.Errorf("the verdict is %q", verdict)
	}
	s.Exits(0)
	s.open()
	if kept := alice.Ls(); (len(kept) == 1) != strings.HasPrefix(verdict, "250 ") {
		t.Errorf("after %q, alice has %v", verdict, kept)
	}
}

// awaitingVerdict returns a site whose mail a smarthost has whole, and has yet to
// answer. That does so on proceed, and counts the copies that it gets.
func awaitingVerdict(t *testing.T) (s *site, alice *rig.Device, proceed func(), copies *atomic.Int32) {
	s, copies = newSite(t), new(atomic.Int32)
	released := make(chan struct{})
	s.useSmarthost(startSmarthost(t, func(string) error {
		copies.Add(1)
		select {
		case <-released:
		case <-t.Context().Done():
		}
		return nil
	}))
	s.open()
	alice = s.AddUser("alice")
	alice.Send("x@far.example", "-m", "hello")
	rig.Await(t, "the smarthost has the mail", func() bool { return copies.Load() == 1 })
	s.Signal(syscall.SIGTERM)
	awaitLog(t, s.Server, "msg=stopping")
	return s, alice, func() { close(released) }, copies
}

func TestADeliveryThatIsAboutToBeConfirmedIsNotRepeated(t *testing.T) {
	s, alice, proceed, copies := awaitingVerdict(t)
	rig.WantContains(t, s.get("/readyz"), "503 the server is stopping")
	rig.WantContains(t, s.get("/healthz"), "200 alive")
	proceed()
	s.Fails(0, `msg="message delivered"`)
	s.open()
	alice.AwaitDelivery()
	if copies.Load() != 1 {
		t.Errorf("the smarthost got %d copies", copies.Load())
	}
}

func TestASecondSignalEndsTheWait(t *testing.T) {
	s, _, _, _ := awaitingVerdict(t)
	rig.Await(t, "the server has ended", func() bool {
		_ = s.Command.Process.Signal(syscall.SIGTERM) // It may have ended just now.
		return !s.Running()
	})
	s.Exits(-1)
}
