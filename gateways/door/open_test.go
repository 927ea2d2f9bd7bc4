package door

import (
	"crypto/tls"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync"
	"testing"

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
