package login

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.org/ums/ua"
)

const checkTime = 10 * time.Millisecond

var errDown = errors.New("the server is down")

// roll has every name but nobody. A user's password is "right-" and the name.
type roll struct {
	checks atomic.Int64
	down   atomic.Bool
	// opening is how much longer a right password takes.
	opening time.Duration
}

func (r *roll) Login(_ context.Context, name, password string) (*ua.Login, error) {
	r.checks.Add(1)
	if name == "nobody" {
		return nil, fmt.Errorf("no such user: %w", ua.ErrLogin)
	}
	time.Sleep(checkTime)
	switch {
	case r.down.Load():
		return nil, errDown
	case password != "right-"+name:
		return nil, ua.ErrLogin
	}
	time.Sleep(r.opening)
	return &ua.Login{}, nil
}

// fixture is a gate under a made-up clock. Its addresses are never dialled.
type fixture struct {
	*testing.T
	*Gate
	roll   roll
	logged bytes.Buffer
}

func withGate(t *testing.T, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{T: t}
		f.Gate = NewGate(&f.roll, slog.New(slog.NewTextHandler(&f.logged, nil)))
		test(f)
	})
}

func at(ip string) net.Addr {
	return net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(ip), 50000))
}

func (f *fixture) try(ip, name, password string) (time.Duration, error) {
	start := time.Now()
	_, err := f.Login(f.Context(), at(ip), name, password)
	return time.Since(start), err
}

func (f *fixture) entersWithin(limit time.Duration, ip, name string) {
	f.Helper()
	if took, err := f.try(ip, name, "right-"+name); err != nil || took > limit {
		f.Errorf("%s from %s: %v after %v", name, ip, err, took)
	}
}

// together starts n calls, and returns a function that waits for them.
func together(n int, call func(i int)) (wait func()) {
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { call(i) })
	}
	return group.Wait
}

func TestAnUnknownNameLooksLikeAWrongPassword(t *testing.T) {
	withGate(t, func(f *fixture) {
		for _, name := range []string{"alice", "nobody", "", strings.Repeat("a", 1<<20)} {
			took, err := f.try("192.0.2.1", name, "guess")
			if err == nil || err.Error() != ua.ErrLogin.Error() || took != refusalTime {
				f.Errorf("%.10q: %v after %v", name, err, took)
			}
		}
	})
}

func TestParallelGuessesGainNothing(t *testing.T) {
	spellings := []string{"alice", "ALICE", "alice@a.example", " Alice <alice@a.example>"}
	for title, c := range map[string]struct {
		from, name func(int) string
		limit      allowance
	}{
		"one name": {func(int) string { return "192.0.2.1" }, func(i int) string { return spellings[i%4] }, perName},
		"one /64":  {func(i int) string { return fmt.Sprintf("2001:db8::%x", i) }, func(i int) string { return fmt.Sprint("user", i) }, perSource},
	} {
		t.Run(title, func(t *testing.T) {
			withGate(t, func(f *fixture) {
				var throttled atomic.Int64
				together(200, func(i int) {
					if _, err := f.try(c.from(i), c.name(i), fmt.Sprint(i)); errors.Is(err, ErrThrottled) {
						throttled.Add(1)
					}
				})()
				checks, most := f.roll.checks.Load(), int64(c.limit.burst)+int64(patience/c.limit.every)
				if checks > most || checks+throttled.Load() != 200 {
					f.Errorf("%d checked and %d throttled, want at most %d checked", checks, throttled.Load(), most)
				}
			})
		})
	}
}

func TestStrangersCannotKeepAUserOut(t *testing.T) {
	withGate(t, func(f *fixture) {
		f.entersWithin(checkTime, "198.51.100.1", "alice")
		wait := together(500, func(i int) { _, _ = f.try(fmt.Sprint("198.51.100.", i%20), "alice", fmt.Sprint(i)) })
		time.Sleep(time.Second)
		if checks := f.roll.checks.Load(); checks > 31 {
			f.Errorf("20 sources had %d guesses at one name", checks)
		}
		f.entersWithin(checkTime, "192.0.2.1", "alice")
		f.entersWithin(checkTime, "198.51.100.1", "alice") // even beside a guesser

		if _, err := f.try("192.0.2.2", "alice", "a slip"); !errors.Is(err, ua.ErrLogin) {
			f.Error(err)
		}
		f.entersWithin(perSource.every, "192.0.2.2", "alice")
		wait()
	})
}

func TestManySlipsOnlyDelayTheRightPassword(t *testing.T) {
	withGate(t, func(f *fixture) {
		start := time.Now()
		for i := range 50 {
			if _, err := f.try("127.0.0.1", "alice", fmt.Sprint(i)); !errors.Is(err, ua.ErrLogin) {
				f.Fatal(err)
			}
		}
		if took := time.Since(start); took < 2*time.Minute {
			f.Errorf("50 guesses took only %v", took)
		}
		f.entersWithin(perName.every, "127.0.0.1", "alice")
	})
}

func TestAStalePasswordTroublesNobody(t *testing.T) {
	withGate(t, func(f *fixture) {
		for range 500 {
			if took, err := f.try("192.0.2.1", "alice", "stale"); !errors.Is(err, ua.ErrLogin) || took != refusalTime {
				f.Fatalf("%v after %v", err, took)
			}
		}
		f.entersWithin(checkTime, "192.0.2.1", "bob")
		f.entersWithin(checkTime, "192.0.2.1", "alice")
		if lines := strings.Count(f.logged.String(), "\n"); lines != 1 {
			f.Errorf("logged %d lines", lines)
		}
	})
}

func TestGoodLoginsWaitForNoClock(t *testing.T) {
	withGate(t, func(f *fixture) {
		together(2000, func(int) { f.entersWithin(2*checkTime, "127.0.0.1", "alice") })()
		together(100, func(i int) { f.entersWithin(5*checkTime, "127.0.0.1", fmt.Sprint("user", i)) })()
		together(100, func(i int) { f.entersWithin(checkTime, "127.0.0.1", fmt.Sprint("user", i)) })()
	})
}

// After a restart every account must be opened, and no password is known to be right.
func TestAWholeOfficeComesBackAtOnce(t *testing.T) {
	withGate(t, func(f *fixture) {
		f.roll.opening = 2 * patience
		stale := together(5, func(i int) { _, _ = f.try("192.0.2.1", fmt.Sprint("user", i), "old") })
		together(200, func(i int) { f.entersWithin(time.Hour, "192.0.2.1", fmt.Sprint("user", i)) })()
		stale()
	})
}

func TestAnOutageCountsAgainstNobody(t *testing.T) {
	withGate(t, func(f *fixture) {
		f.roll.down.Store(true)
		for i := range 100 {
			if _, err := f.try("192.0.2.1", "alice", fmt.Sprint(i)); !errors.Is(err, errDown) {
				f.Fatal(err)
			}
		}
		f.roll.down.Store(false)
		f.entersWithin(checkTime, "192.0.2.1", "alice")
	})
}

func TestTheLogNamesOnlyUsers(t *testing.T) {
	withGate(t, func(f *fixture) {
		f.entersWithin(checkTime, "192.0.2.1", "alice")
		_, _ = f.try("::ffff:192.0.2.1", "Alice@a.example", "secret")
		_, _ = f.try("2001:db8::7", "secret", "alice")
		_, _ = f.try("2001:db8::8", "secret@word", "alice")
		var got []string
		for line := range strings.Lines(f.logged.String()) {
			_, event, _ := strings.Cut(line, " ")
			got = append(got, event)
		}
		const want = `level=WARN msg="login failed" from=192.0.2.1 user=alice
level=WARN msg="login failed" from=2001:db8::7
level=WARN msg="login failed" from=2001:db8::8
`
		if strings.Join(got, "") != want {
			f.Errorf("logged\n%s", &f.logged)
		}
	})
}

func TestRecentIsBoundedAndKeepsWhatIsUsed(t *testing.T) {
	var r recent[int, bool]
	r.put(-1, true)
	for i := range 5 * generation {
		r.put(i, true)
		if i%1000 == 0 && !r.get(-1) {
			t.Fatalf("a key in use was forgotten after %d others", i)
		}
	}
	if size := len(r.young) + len(r.old); size > 2*generation || r.get(0) {
		t.Errorf("it has %d keys, and the oldest: %v", size, r.get(0))
	}
}
