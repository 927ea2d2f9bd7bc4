package mx_test

import (
	"fmt"
	"net"
	"net/textproto"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-milter"

	"example.org/ums/gateways/mx"
)

// script is a filter that notes what it hears, and lets everything pass but for one answer.
type script struct {
	// at begins the event that gets the answer.
	at     string
	answer milter.Response
	// end is called at the end of a message.
	end func(*milter.Modifier)

	mu    sync.Mutex
	heard []string
}

func (s *script) hear(format string, args ...any) (milter.Response, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	event := fmt.Sprintf(format, args...)
	s.heard = append(s.heard, event)
	switch {
	case s.at == "" || !strings.HasPrefix(event, s.at):
		return milter.RespContinue, nil
	case s.answer == nil:
		return nil, net.ErrClosed // The server hangs up.
	}
	return s.answer, nil
}

func (s *script) events() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.heard)
}

func (s *script) Connect(host, family string, port uint16, ip net.IP, m *milter.Modifier) (milter.Response, error) {
	return s.hear("connect %s %s %s %d j=%s", host, family, ip, port, m.Macros["j"])
}

func (s *script) Helo(name string, _ *milter.Modifier) (milter.Response, error) {
	return s.hear("helo %s", name)
}

func (s *script) MailFrom(from string, m *milter.Modifier) (milter.Response, error) {
	return s.hear("mail %s %s", from, m.Macros["{mail_addr}"])
}

func (s *script) RcptTo(to string, m *milter.Modifier) (milter.Response, error) {
	return s.hear("rcpt %s %s", to, m.Macros["{rcpt_addr}"])
}

func (s *script) Header(name, value string, _ *milter.Modifier) (milter.Response, error) {
	return s.hear("field %s=%s", name, value)
}

func (s *script) Headers(textproto.MIMEHeader, *milter.Modifier) (milter.Response, error) {
	return s.hear("eoh")
}

func (s *script) BodyChunk(chunk []byte, _ *milter.Modifier) (milter.Response, error) {
	return s.hear("body %s", chunk)
}

func (s *script) Body(m *milter.Modifier) (milter.Response, error) {
	if s.end != nil {
		s.end(m)
	}
	return s.hear("end id=%t", m.Macros["i"] != "")
}

func (*script) Abort(*milter.Modifier) error { return nil }

func startMilter(t *testing.T, network string, s *script) (address string) {
	t.Helper()
	address = "127.0.0.1:0"
	if network == "unix" {
		address = filepath.Join(t.TempDir(), "m")
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	server := milter.Server{NewMilter: func() milter.Milter { return s }, Actions: milter.OptAddHeader | milter.OptChangeHeader | milter.OptQuarantine}
	go func() { _ = server.Serve(listener) }()
	return listener.Addr().String()
}

func TestMiltersHearTheWholeTransaction(t *testing.T) {
	first := &script{end: func(m *milter.Modifier) {
		_ = m.AddHeader("X-Score", "1\n\tof 10")
		_ = m.InsertHeader(0, "X-Odd", "a\n\nFrom: eve\r")
		_ = m.AddHeader("No name", "a")
		_ = m.ChangeHeader(1, "Subject", "changed")
		_ = m.ReplaceBody([]byte("changed"))
	}}
	second := new(script)
	g := start(t, mx.Config{Milters: []string{startMilter(t, "tcp", first), startMilter(t, "unix", second)}})
	g.internet.Add("7.2.0.192.in-addr.arpa PTR out.there.example.", "out.there.example A "+outside)
	message := "X-Folded:  a\r\n b\r\n" + note
	trace, rest := g.send(g.outer, message).split()
	contains(t, trace, "\r\nX-Score: 1\r\n\tof 10\r\nX-Odd: a\r\n From: eve\r\nReceived: ")
	if rest != message {
		t.Errorf("stored %q", rest)
	}
	want := []string{
		"connect out.there.example tcp4 192.0.2.7 4321 j=mx.here.example", "helo out.there.example",
		"mail bob@there.example bob@there.example", "rcpt alice@here.example alice@here.example",
		"field X-Folded= a\n b", "field From=Bob <bob@there.example>", "field Subject=Lunch", "eoh", "body At noon?\r\n", "end id=true",
	}
	if got := first.events(); !slices.Equal(got, want) {
		t.Errorf("the first heard %q", got)
	}
	want = slices.Insert(want, 4, "field X-Score=1\n\tof 10", "field X-Odd=a\n From: eve")
	if got := second.events(); !slices.Equal(got, want) {
		t.Errorf("the second heard %q", got)
	}
}

func TestAMilterSeesWhatIsNoHeaderAsBody(t *testing.T) {
	s := new(script)
	g := start(t, mx.Config{Milters: []string{startMilter(t, "tcp", s)}})
	body := "stray\r\n" + note + strings.Repeat("x", 3<<20)
	g.send(g.inner, "A: b\r\n"+body)
	var got strings.Builder
	for _, event := range s.events() {
		if chunk, ok := strings.CutPrefix(event, "body "); ok {
			got.WriteString(chunk)
		}
	}
	if got.String() != body {
		t.Errorf("heard a body of %.40q (%d bytes)", got.String(), got.Len())
	}
}

func TestAMiltersRefusals(t *testing.T) {
	reply := func(text string) milter.Response { return milter.NewResponseStr('y', text) }
	for want, answer := range map[string]milter.Response{
		"550 5.7.1":             milter.RespReject,
		"451 4.7.1":             milter.RespTempFail,
		"554 5.7.9 100% spam":   reply("554 5.7.9 100%% spam"),
		"450 4.0.0 Greylisted":  reply("450-Greylisted\r\n450 for a while"),
		"451 4.3.0 The mail sy": reply("250 2.0.0 Fine"),
		"451 4.3.0":             nil,
	} {
		for _, at := range []string{"connect", "helo", "mail", "rcpt", "field", "eoh", "body", "end"} {
			t.Run(want+" at "+at, func(t *testing.T) {
				g := start(t, mx.Config{Milters: []string{startMilter(t, "tcp", &script{at: at, answer: answer})}})
				switch c := g.hello(g.inner); at {
				case "connect", "helo", "mail":
					c.Do("MAIL FROM:<>", want)
				case "rcpt":
					c.Begin("")
					c.Do("RCPT TO:<"+alice+">", want)
				default:
					c.Begin("", alice)
					c.Data(note, want)
				}
			})
		}
	}
}

func TestAMilterRefusesOneRecipient(t *testing.T) {
	g := start(t, mx.Config{Milters: []string{startMilter(t, "tcp", &script{at: "rcpt carol", answer: milter.RespReject})}})
	c := g.hello(g.inner)
	c.Begin("")
	c.Do("RCPT TO:<carol@here.example>", "550")
	c.Do("RCPT TO:<"+alice+">", "250")
	c.Data(note, "250")
	if to := g.next().to; !slices.Equal(to, []string{alice}) {
		t.Errorf("stored for %q", to)
	}
}

func TestAMilterDiscardsOrAccepts(t *testing.T) {
	for _, at := range []string{"mail", "end"} {
		g := start(t, mx.Config{Milters: []string{startMilter(t, "tcp", &script{at: at, answer: milter.RespDiscard})}})
		c := g.hello(g.inner)
		c.Begin("", alice)
		c.Data(note+strings.Repeat("x", 2<<20)+"\r\n", "250")
		c.Do("NOOP", "250")
	}
	s := &script{at: "helo", answer: milter.RespAccept}
	g := start(t, mx.Config{Milters: []string{startMilter(t, "tcp", s)}})
	if g.send(g.inner, note); len(s.events()) != 2 {
		t.Errorf("after accepting, it heard %q", s.events()[2:])
	}
}

func TestAMilterSendsMailToJunk(t *testing.T) {
	for name, end := range map[string]func(*milter.Modifier){
		"quarantine": func(m *milter.Modifier) { _ = m.Quarantine("a virus") },
		"added":      func(m *milter.Modifier) { _ = m.AddHeader("X-Spam", "Yes") },
		"changed":    func(m *milter.Modifier) { _ = m.ChangeHeader(1, "X-Spam-Status", "Yes, score=9") },
	} {
		g := start(t, mx.Config{Milters: []string{startMilter(t, "tcp", &script{end: end})}})
		if !g.send(g.outer, "X-Spam-Status: No\r\n"+note).junk {
			t.Errorf("%s: not junk", name)
		}
	}
}

func TestADeadMilterDefersMail(t *testing.T) {
	g := start(t, mx.Config{Milters: []string{startMilter(t, "tcp", new(script)), filepath.Join(t.TempDir(), "none")}})
	c := g.hello(g.outer)
	for range 40 { // Nor do the attempts count as under way.
		c.Do("MAIL FROM:<>", "451 4.3.0")
	}
}
