package link_test

import (
	"bytes"
	"io"
	"net"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/ergochat/irc-go/ircmsg"

	"example.org/ums/gateways/irc/internal/link"
	"example.org/ums/internal/check"
)

// tape is a connection whose input is given, and whose output is kept.
type tape struct {
	net.Conn
	in  io.Reader
	out bytes.Buffer
}

func (t *tape) Read(p []byte) (int, error)       { return t.in.Read(p) }
func (t *tape) Write(p []byte) (int, error)      { return t.out.Write(p) }
func (t *tape) SetWriteDeadline(time.Time) error { return nil }

// FuzzLines requires each line in to be one request, and any of it that is sent back
// to be one sound line.
func FuzzLines(f *testing.F) {
	for _, seed := range []string{"@+reply=a\\sb PRIVMSG #a :b", "a\rb\nc \x00", "X \xff :\x01", ":", "@", "X " + strings.Repeat("é ", 300), strings.Repeat("y", 20000) + "\nQUIT"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		conn := &tape{in: strings.NewReader(input + "\n")}
		l := link.New(conn, time.Minute)
		for r, err := l.Read(); err == nil; r, err = l.Read() {
			l.Send(nil, "server", "400", r.Command, r.Param(0), r.Param(1)+input)
		}
		l.Flush()
		check.OK(t, l.Err())
		check.Equal(t, "lines", strings.Count(conn.out.String(), "\n"), strings.Count(input, "\n")+1)
		for line := range strings.Lines(conn.out.String()) {
			if m, err := ircmsg.ParseLineStrict(line, false, link.MaxLine); err != nil || len(m.Params) != 3 || !utf8.ValidString(line) {
				t.Fatalf("sent %q: %v", line, err)
			}
		}
	})
}
