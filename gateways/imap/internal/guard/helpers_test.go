package guard

import (
	"fmt"
	"io"
	"log"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"

	"example.org/ums/gateways/door"
)

const maxMessage = 10_000

// recorder is a session that notes what the library asks of it.
type recorder struct {
	imapserver.SessionIMAP4rev2
	conn  *Conn
	calls []string
}

func (r *recorder) note(format string, args ...any) error {
	r.calls = append(r.calls, fmt.Sprintf(format, args...))
	return nil
}

func (r *recorder) Close() error                              { return nil }
func (r *recorder) Poll(*imapserver.UpdateWriter, bool) error { return nil }
func (r *recorder) Login(name, password string) error         { return r.note("login %s %s", name, password) }
func (r *recorder) Delete(name string) error                  { return r.note("delete %s", name) }

func (r *recorder) Subscribe(name string) error {
	return &imap.Error{Type: imap.StatusResponseTypeNo, Text: "No " + name}
}

func (r *recorder) Idle(_ *imapserver.UpdateWriter, stop <-chan struct{}) error {
	<-stop
	return nil
}

func (r *recorder) List(w *imapserver.ListWriter, _ string, patterns []string, _ *imap.ListOptions) error {
	return w.WriteList(&imap.ListData{Mailbox: strings.Join(patterns, "")})
}

func (r *recorder) Append(name string, mail imap.LiteralReader, options *imap.AppendOptions) (*imap.AppendData, error) {
	data, err := io.ReadAll(mail)
	if err != nil {
		return nil, err
	}
	return nil, r.note("append %s %s %s", name, options.Flags, data)
}

// hatch is a listener with one connection.
type hatch struct {
	net.Listener
	conn net.Conn
}

func (h *hatch) Accept() (conn net.Conn, err error) {
	if conn, h.conn = h.conn, nil; conn == nil {
		err = net.ErrClosed
	}
	return conn, err
}

// watched tells when the library has done with a connection.
type watched struct {
	*recorder
	done *sync.WaitGroup
}

func (w watched) Close() error {
	w.conn.Close()
	w.done.Done()
	return nil
}

func testConfig(d door.Door) Config {
	return Config{
		Door: d, Capabilities: []string{"IMAP4rev1"}, Mechanisms: []string{"PLAIN"}, MaxMessage: maxMessage,
		Quota: func() (Quota, error) { return Quota{Used: 1025, Limit: 1 << 20}, nil },
	}
}

// serve runs the library behind a guard. The result waits for the end, and
// returns what the session was asked.
func serve(t testing.TB, conn net.Conn, d door.Door) (guard *Conn, calls func() []string) {
	session := watched{&recorder{conn: New(conn, testConfig(d))}, new(sync.WaitGroup)}
	session.done.Add(1)
	err := imapserver.New(&imapserver.Options{
		Caps: imap.CapSet{imap.CapIMAP4rev1: {}, imap.CapLiteralPlus: {}}, InsecureAuth: true, Logger: log.New(io.Discard, "", 0),
		NewSession: func(*imapserver.Conn) (imapserver.Session, *imapserver.GreetingData, error) { return session, nil, nil },
	}).Serve(&hatch{conn: session.conn})
	if err != nil {
		t.Fatal(err)
	}
	return session.conn, func() []string {
		session.done.Wait()
		return session.calls
	}
}

// tape is a client that sends all that it has at once, and then hangs up.
type tape struct {
	net.Conn
	sent  io.Reader
	heard strings.Builder
}

func (t *tape) Read(p []byte) (int, error)     { return t.sent.Read(p) }
func (t *tape) Write(p []byte) (int, error)    { return t.heard.Write(p) }
func (*tape) Close() error                     { return nil }
func (*tape) SetReadDeadline(time.Time) error  { return nil }
func (*tape) SetWriteDeadline(time.Time) error { return nil }

// play returns what a client hears after the greeting, and what it brings about.
func play(t testing.TB, d door.Door, sent io.Reader) (heard string, calls []string) {
	client := &tape{sent: sent}
	_, wait := serve(t, client, d)
	calls = wait()
	_, heard, _ = strings.Cut(client.heard.String(), "\r\n")
	return heard, calls
}

// playLoggedIn leaves the login out of its results.
func playLoggedIn(t testing.TB, sent io.Reader) (heard string, calls []string) {
	heard, calls = play(t, door.Door{Loopback: true}, io.MultiReader(strings.NewReader("l LOGIN u p\r\n"), sent))
	_, heard, _ = strings.Cut(heard, "\r\n")
	return heard, calls[1:]
}

// expect checks that each line heard starts as one of want does, in order.
func expect(t *testing.T, heard string, want ...string) {
	t.Helper()
	lines := strings.Split(strings.TrimSuffix(heard, "\r\n"), "\r\n")
	ok := len(lines) == len(want)
	for i := 0; ok && i < len(want); i++ {
		ok = strings.HasPrefix(lines[i], want[i])
	}
	if !ok {
		t.Errorf("heard %.300q, want %q", lines, want)
	}
}
