package service

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/ta/discover/discovertest"
)

func TestMain(m *testing.M) { rig.Main(m) }

// site is the server of a.example in a stub internet.
type site struct {
	*rig.Server
	t        *testing.T
	internet *discovertest.Internet
	// at has the address of each port, by its flag.
	at map[string]string
}

// newSite does not start the server, which will have its metrics and the named ports.
func newSite(t *testing.T, ports ...string) *site {
	t.Parallel()
	s := &site{Server: rig.NewServer(t, "a.example"), t: t, internet: discovertest.Start(t), at: map[string]string{}}
	s.UseStub(s.internet)
	for _, name := range append(ports, "metrics") {
		s.at[name] = rig.FreeAddress(t)
	}
	t.Cleanup(func() {
		if t.Failed() && s.Process != nil {
			log := s.Stderr.String()
			t.Logf("the server's log ends:\n%s", log[max(0, len(log)-8000):])
		}
	})
	return s
}

func (s *site) open() {
	s.t.Helper()
	var flags []string
	for name, address := range s.at {
		flags = append(flags, "--"+name, address)
	}
	s.Serve(flags...)
}

// peer starts b.example, linked both ways.
func (s *site) peer() *rig.Server {
	b := rig.NewServer(s.t, "b.example")
	s.Umsd("peer", "add", b.Umsd("link"))
	b.Umsd("peer", "add", s.Umsd("link"))
	b.Serve()
	return b
}

var client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: rig.Patience}

// get returns the status and the text of a page on the metrics port, as in "200 ready".
func (s *site) get(path string) string {
	s.t.Helper()
	response, err := client.Get("http://" + s.at["metrics"] + path)
	check.OK(s.t, err)
	defer response.Body.Close()
	return fmt.Sprint(response.StatusCode, " ", strings.TrimSpace(string(check.Must(io.ReadAll(response.Body))(s.t))))
}

func (s *site) awaitReadiness(start string) {
	s.t.Helper()
	rig.Await(s.t, "/readyz gives "+start, func() bool { return strings.HasPrefix(s.get("/readyz"), start) })
}

// scrape returns each series by its name and labels.
func (s *site) scrape() map[string]float64 {
	s.t.Helper()
	all := map[string]float64{}
	for line := range strings.Lines(strings.TrimPrefix(s.get("/metrics"), "200 ")) {
		if at := strings.LastIndex(line, " "); line[0] != '#' {
			all[line[:at]] = check.Must(strconv.ParseFloat(strings.TrimSpace(line[at:]), 64))(s.t)
		}
	}
	return all
}

func (s *site) awaitMetric(series string, want float64) {
	s.t.Helper()
	rig.Await(s.t, fmt.Sprint(series, " is ", want), func() bool {
		got, served := s.scrape()[series]
		return served && got == want
	})
}

func awaitLog(t *testing.T, server *rig.Server, text string) {
	t.Helper()
	rig.Await(t, "the log has "+text, func() bool { return strings.Contains(server.Stderr.String(), text) })
}

// reload sends SIGHUP, and returns what is logged until that has ended one way or the other.
func (s *site) reload() (logged string) {
	s.t.Helper()
	before := len(s.Stderr.String())
	s.Signal(syscall.SIGHUP)
	rig.Await(s.t, "the settings have been read", func() bool {
		logged = s.Stderr.String()[before:]
		return regexp.MustCompile(`(settings reloaded|nothing has changed).*\n`).MatchString(logged)
	})
	return logged
}

// talk is a connection in any protocol of lines.
type talk struct {
	t *testing.T
	net.Conn
	in *bufio.Reader
}

func (s *site) dial(port string) *talk {
	s.t.Helper()
	conn := check.Must(net.Dial("tcp", s.at[port]))(s.t)
	s.t.Cleanup(func() { conn.Close() })
	return &talk{s.t, conn, bufio.NewReader(conn)}
}

func (c *talk) send(lines ...string) *talk {
	c.t.Helper()
	check.Must(io.WriteString(c, strings.Join(lines, "\r\n")+"\r\n"))(c.t)
	return c
}

// until reads up to a line that has a text. A leading ^ stands for the line's start.
func (c *talk) until(text string) *talk {
	c.t.Helper()
	check.OK(c.t, c.SetReadDeadline(time.Now().Add(rig.Patience)))
	for heard := ""; ; {
		line, err := c.in.ReadString('\n')
		if heard += line; strings.Contains("^"+line, text) {
			return c
		} else if err != nil {
			c.t.Fatalf("no %q before %v, in:\n%s", text, err, heard)
		}
	}
}

// greet opens SMTP.
func (s *site) greet(port string) *talk {
	s.t.Helper()
	return s.dial(port).until("^220 ").send("EHLO client.example").until("^250 ")
}

// mail sends a message up to its final dot, and does not wait for the verdict.
func (c *talk) mail(from, to string, lines ...string) *talk {
	c.t.Helper()
	return c.send("MAIL FROM:<"+from+">", "RCPT TO:<"+to+">", "DATA").until("^354 ").send(append(lines, ".")...)
}

// smarthost is a mail server that has a verdict on each message.
type smarthost struct {
	address string
	verdict func(message string) error
}

func startSmarthost(t *testing.T, verdict func(message string) error) smarthost {
	h := smarthost{rig.FreeAddress(t), verdict}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return h, nil }))
	listener := check.Must(net.Listen("tcp", h.address))(t)
	go server.Serve(listener) //nolint:errcheck // It ends with Close.
	t.Cleanup(func() { server.Close() })
	return h
}

func (smarthost) Mail(string, *smtp.MailOptions) error { return nil }
func (smarthost) Rcpt(string, *smtp.RcptOptions) error { return nil }
func (smarthost) Reset()                               {}
func (smarthost) Logout() error                        { return nil }

func (h smarthost) Data(r io.Reader) error {
	message, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	return h.verdict(string(message))
}

func (h smarthost) setting() string { return fmt.Sprintf("address = %q", h.address) }

func (s *site) useSmarthost(h smarthost) {
	s.Configure("[smarthost]", "[smarthost]", h.setting(), "require_tls = false")
}

// next returns what a channel has to give.
func next[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(rig.Patience):
		t.Fatal("gave up waiting")
		panic("unreachable")
	}
}
