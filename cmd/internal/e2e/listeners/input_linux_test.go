package listeners

import (
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.org/ums/cmd/internal/e2e/rig"
)

// pour sends text in the background, as far as the server takes it.
func (c *client) pour(t *testing.T, start, piece string, times int) {
	var pouring sync.WaitGroup
	_ = c.SetWriteDeadline(time.Now().Add(rig.Patience))
	pouring.Go(func() {
		_, err := io.WriteString(c, start)
		for ; err == nil && times > 0; times-- {
			_, err = io.WriteString(c, piece)
		}
	})
	t.Cleanup(func() {
		c.Close()
		pouring.Wait()
	})
}

func TestBadInput(t *testing.T) {
	letters := strings.Repeat("a", 64<<10)
	eachListener(t, fewFiles, func(t *testing.T, _ program, l listener) {
		for _, login := range [][]step{nil, l.login} {
			attempt := func(misbehave func(*client) error) {
				t.Helper()
				l.insist(t, func() error {
					c := l.dial(t, source(1))
					if err := c.play(login...); err != nil {
						return err
					}
					return misbehave(c)
				})
			}
			attempt(func(c *client) error {
				c.pour(t, l.endless.say, letters, scaled(16, 1024))
				return c.await(l.endless.want)
			})
			attempt(func(c *client) error { // It never reads.
				c.pour(t, "", strings.Repeat(l.chatter, 100), scaled(40, 1000))
				return nil
			})
		}
		l.enter(t, source(1), l.oversize()...)
		l.insist(t, func() error {
			c := l.dial(t, source(2))
			c.trickles = true
			return c.play(slices.Concat(l.login, l.work(letter(100)))...)
		})
		l.wantService(t)
	})
}
