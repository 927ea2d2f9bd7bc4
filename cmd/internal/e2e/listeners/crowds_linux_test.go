package listeners

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/wire/link"
)

const largeCrowd = 5000

// besiege opens idle connections, from one address and then from one each. Every other
// one stalls within a TLS hello, or in the clear within a line. A client that was in
// before them must be able to go on, and a new one to get in.
func besiege(t *testing.T, p program, l listener, size, files int) {
	for name, spread := range map[string]int{"one address": 0, "many addresses": 1} {
		t.Run(name, func(t *testing.T) {
			earlier := l.enter(t, source(0))
			var first net.Conn
			for i := range size {
				conn := l.socket(t, source(i*spread))
				if i == 0 {
					first = conn
				} else if i%2 == 1 {
					_, _ = conn.Write([]byte{22, 3, 1, 2, 0, 1}) // It may have been put out already.
				}
			}
			l.wantService(t)
			if !l.fleeting {
				check.OK(t, earlier.play(l.work(letter(100))...))
			}
			_ = first.SetDeadline(time.Now().Add(rig.Patience))
			if _, err := io.Copy(io.Discard, first); os.IsTimeout(err) {
				t.Error("the first of the crowd is still there")
			}
			rig.Await(t, "half of the files are free", func() bool { return p.openFiles(t) <= files/2 })
			p.at("imap").wantService(t)
		})
	}
	l.wantService(t)
}

func TestACrowdBeyondTheFileLimit(t *testing.T) {
	eachListener(t, fewFiles, func(t *testing.T, p program, l listener) { besiege(t, p, l, fewFiles+50, fewFiles) })
}

func TestALargeCrowd(t *testing.T) {
	files := manyFiles(t)
	eachListener(t, files, func(t *testing.T, p program, l listener) {
		if *full || l.name == "listen" || l.name == "mx" {
			besiege(t, p, l, largeCrowd, files)
		}
	})
}

// Anyone can be a guest, or name a recipient. And one account's logins must not cost another's.
func TestACrowdThatLogsIn(t *testing.T) {
	files, size := fewFiles, 150
	if *full {
		files, size = manyFiles(t), 1000
	}
	s := newSite(t, files)
	t.Run("guests", func(t *testing.T) {
		l, unfinished := s.program.at("listen"), fmt.Sprintf("PUB a %d\r\n%s", link.MaxPayload, strings.Repeat("a", link.MaxPayload-1))
		for i := range size / 3 {
			l.tls = l.tls.Clone()
			l.tls.Certificates = []tls.Certificate{keys.NewSecret().Signer().TLSCertificate()}
			_, _ = io.WriteString(l.enter(t, source(i)), unfinished) // It may have been put out already.
		}
		s.AddUser("erin").Send(s.alice.Address, "-s", "joined", "-m", "as a guest", "--wait")
	})
	t.Run("mx", func(t *testing.T) {
		l := s.program.at("mx")
		for i := range size {
			l.enter(t, source(i))
		}
		l.wantService(t)
	})
	for _, p := range clientProtocols {
		t.Run(p.name, func(t *testing.T) {
			l, other := s.program.at(p.name+"s"), s.program.at("imap")
			other.protocol = imap("dave", s.passwords["dave"])
			dave, first := other.enter(t, source(0)), l.enter(t, source(0))
			for i := range size {
				l.enter(t, source(i))
			}
			l.wantService(t)
			check.OK(t, dave.play(other.work(letter(100))...))
			_ = first.SetDeadline(time.Now().Add(rig.Patience))
			if _, err := io.Copy(io.Discard, first); os.IsTimeout(err) {
				t.Error("the first login is still there")
			}
		})
	}
}

// Should something else use up the files, those who are in go on, and the rest wait.
func TestWithNoFileLeft(t *testing.T) {
	s := newSite(t, fewFiles)
	l, pid := s.program.at("mx"), s.program.Command.Process.Pid
	earlier := l.enter(t, source(0))
	check.OK(t, unix.Prlimit(pid, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 3, Max: fewFiles}, nil))
	for _, each := range s.program.listeners {
		each.socket(t, source(1))
	}
	later := l.dial(t, source(0))
	rig.Await(t, "the log says so", func() bool { return strings.Contains(s.program.Stderr.String(), "cannot accept connections") })
	check.OK(t, earlier.play(l.work(letter(100))...))
	check.OK(t, unix.Prlimit(pid, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: fewFiles, Max: fewFiles}, nil))
	check.OK(t, later.play(slices.Concat(l.login, l.work(letter(100)))...))
	for _, each := range s.program.listeners {
		each.wantService(t)
	}
}

func TestManyLargeMessagesAtOnce(t *testing.T) {
	message := letter(scaled(1<<20, maxSize-1000))
	eachListener(t, manyFiles(t), func(t *testing.T, _ program, l listener) {
		if !slices.Contains([]string{"mx", "smtp", "imap"}, l.name) {
			return
		}
		var senders sync.WaitGroup
		work, start := l.work(message), make(chan struct{})
		for i := range scaled(8, 64) {
			c := l.enter(t, source(i))
			senders.Go(func() {
				<-start
				// The MX defers those for whom it has no memory.
				if err := c.play(work...); err != nil && !strings.Contains(err.Error(), "421 4.3.1") {
					t.Error(err)
				}
			})
		}
		close(start)
		senders.Wait()
		l.wantService(t)
	})
}
