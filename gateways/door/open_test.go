package door

import (
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"example.org/ums/internal/check"
)

// journal is a log that a test can read.
type journal struct {
	mu   sync.Mutex
	text strings.Builder
}

func (j *journal) Write(p []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.Write(p)
}

func (j *journal) logger() *slog.Logger { return slog.New(slog.NewTextHandler(j, nil)) }

func (j *journal) want(t *testing.T, times int, words string) {
	t.Helper()
	j.mu.Lock()
	defer j.mu.Unlock()
	if got := strings.Count(j.text.String(), words); got != times {
		t.Errorf("%q is logged %d times, want %d:\n%s", words, got, times, &j.text)
	}
}

func openLocal(t *testing.T, secure *tls.Config) Door {
	t.Helper()
	d := check.Must(DefaultCaps(slog.Default()).Open("127.0.0.1:0", secure != nil, secure))(t)
	t.Cleanup(func() { d.Close() })
	return d
}

func TestSource(t *testing.T) {
	for ip, want := range map[string]string{
		"192.0.2.7":            "192.0.2.7/32",
		"::ffff:192.0.2.7":     "192.0.2.7/32",
		"2001:db8:1:2:3:4:5:6": "2001:db8:1:2::/64",
		"fe80::1%eth0":         "fe80::/64",
		"::":                   "::/64",
		"::1":                  "::1/128",
	} {
		got := Source(net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(ip), 25)))
		if got.String() != want || got.Addr().IsLoopback() != (ip == "::1") {
			t.Errorf("%s is of %s, want %s", ip, got, want)
		}
	}
	if got := Source(&net.UnixAddr{}); got.IsValid() {
		t.Errorf("a socket file is of %s", got)
	}
}

func TestOpenSaysWhatToDo(t *testing.T) {
	taken := openLocal(t, nil)
	if !taken.Loopback {
		t.Error("127.0.0.1 is not loopback")
	}
	for address, want := range map[string]string{
		taken.Addr().String(): "stop the program that has the port",
		"1025":                "write it as HOST:PORT",
		"127.0.0.1:70000":     "write it as HOST:PORT",
	} {
		if _, err := DefaultCaps(slog.Default()).Open(address, false, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", address, err)
		}
	}
	if err := explain(":25", os.ErrPermission); !strings.Contains(err.Error(), "above 1023") {
		t.Error(err)
	}
	if _, err := DefaultCaps(slog.Default()).Open("127.0.0.1:0", true, nil); err == nil {
		t.Error("an implicit door opened with no certificate")
	}
}

func TestAFullDoorTurnsAwayUntilOneLeaves(t *testing.T) {
	var log journal
	d := check.Must(Caps{Total: 2, PerSource: 1, Log: log.logger()}.Open("127.0.0.1:0", false, nil))(t)
	defer d.Close()
	accepted := make(chan net.Conn, 8)
	go func() {
		for conn, err := d.Accept(); err == nil; conn, err = d.Accept() {
			_, _ = conn.Write([]byte{1})
			accepted <- conn
		}
	}()
	wantIn := func(want bool) {
		t.Helper()
		conn := check.Must(net.Dial("tcp", d.Addr().String()))(t)
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		if _, err := conn.Read(make([]byte, 1)); (err == nil) != want || err != nil && !errors.Is(err, io.EOF) {
			t.Fatalf("want to get in: %v, got %v", want, err)
		}
	}
	wantIn(true)
	wantIn(true)
	wantIn(false)
	first := <-accepted
	first.Close()
	first.Close()
	wantIn(true)
	wantIn(false)
	log.want(t, 1, "too many are open")
}

func TestOneSourceCannotFillADoor(t *testing.T) {
	l := newCapped(nil, Caps{Total: 10, PerSource: 2})
	one, other := netip.MustParsePrefix("192.0.2.1/32"), netip.MustParsePrefix("192.0.2.2/32")
	for i, want := range []bool{true, true, false} {
		if l.enter(one) != want {
			t.Fatalf("connection %d gets in: %v", i, !want)
		}
	}
	if !l.enter(other) {
		t.Error("another source is kept out")
	}
	l.leave(one)
	l.leave(one)
	l.leave(other)
	if l.total != 0 || len(l.bySource) != 0 {
		t.Errorf("left over: %d, %v", l.total, l.bySource)
	}
}
