package logbook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.org/ums/internal/check"
)

func TestWhatAValueBecomes(t *testing.T) {
	for _, c := range []struct {
		attr slog.Attr
		want string
	}{
		{slog.Any("error", fmt.Errorf("%q may be out of date: %w", `the "secret" plan\`, io.EOF)), "[...] may be out of date: EOF"},
		{slog.String("said", `bogus greeting "LOGIN alice hunter`), "bogus greeting [...]"},
		{slog.String("problem", `write one like "10 GiB"`), `write one like "10 GiB"`},
		{slog.String("to", "dev+CONFIRM-abc123@a.example,bob+work@a.example"), "dev+CONFIRM-[...]@a.example,bob+work@a.example"},
		{slog.String("to", "ums-invite-"+strings.Repeat("a2", 60)+"@a.example"), "ums-invite-[...]@a.example"},
		{slog.Any("error", errors.New("two\nlines\x1b[2J\u202e")), "two lines␛[2J\ufffd"},
		{slog.String("from", strings.Repeat("x", 1<<20)), strings.Repeat("x", maxValue) + "[...]"},
		{slog.Any("client", &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 25}), "192.0.2.1:25"},
	} {
		var out bytes.Buffer
		book := New(&out)
		book.Set(slog.LevelInfo, true)
		book.Logger().Info("event", c.attr)
		var line map[string]string
		check.OK(t, json.Unmarshal(out.Bytes(), &line))
		if got := line[c.attr.Key]; got != c.want {
			t.Errorf("got %.100q, want %.100q", got, c.want)
		}
	}
}

func TestAFloodOfOneEventIsCountedAndHidesNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		book := New(&out)
		for range 500 {
			book.Logger().Error("cannot commit")
		}
		book.Logger().Error("cannot listen")
		time.Sleep(time.Minute)
		book.Logger().Error("cannot commit")
		lines := strings.Split(strings.TrimSpace(out.String()), "\n")
		if len(lines) != 12 || !strings.HasSuffix(lines[10], `msg="cannot listen"`) || !strings.HasSuffix(lines[11], `msg="cannot commit" left_out=490`) {
			t.Errorf("the log is\n%s", &out)
		}
		if book.Count("cannot commit") != 501 || book.Errors() != 502 {
			t.Errorf("counted %d, and %d errors", book.Count("cannot commit"), book.Errors())
		}
	})
}

func TestEventsBelowTheLevelAreStillCounted(t *testing.T) {
	var out strings.Builder
	book := New(&out)
	book.Set(slog.LevelError, false)
	book.Logger().Info("mail received")
	Library(book.Logger(), "the web server").Print("http: TLS handshake error")
	if out.Len() > 0 || book.Count("mail received") != 1 {
		t.Errorf("counted %d, and wrote %q", book.Count("mail received"), &out)
	}
	Library(book.Logger(), "the web server").Print("http: panic serving 192.0.2.1:1: at\nthis place")
	if !strings.HasSuffix(out.String(), `level=ERROR msg="panic in the web server" said="http: panic serving 192.0.2.1:1: at this place"`+"\n") {
		t.Errorf("wrote %q", &out)
	}
}

func BenchmarkALine(b *testing.B) {
	book, id := New(io.Discard), strings.Repeat("a", 64)
	book.Set(slog.LevelDebug, false) // No line of that level is left out.
	for b.Loop() {
		book.Logger().Debug("message delivered", "id", id, "from", "alice", "to", "b.example", "bytes", 1234)
	}
}
