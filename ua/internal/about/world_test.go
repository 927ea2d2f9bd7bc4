package about_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/store"
	"example.org/ums/ta/tatest"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
	"example.org/ums/ua/uatest"
)

// world is three servers in a chain, with alice at one end, and at the other bob, who
// takes questions about bees.
type world struct {
	t          *testing.T
	servers    []*tatest.Server
	middle     *tatest.Server
	alice, bob *uatest.Device
	topic      ua.Topic
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	servers := tatest.Chain(t, "a.example", "m.example", "b.example")
	a, b := servers[0], servers[2]
	w := &world{t: t, servers: servers, middle: servers[1], alice: uatest.Join(t, a, a.AddUser("alice")), bob: uatest.Join(t, b, b.AddUser("bob"))}
	w.topic = check.Must(w.bob.OfferAbout(w.bob.Ctx, parse(`topic in ("bees", "honey")`)))(t)
	return w
}

func (w *world) restart() {
	for _, s := range w.servers {
		s.Restart()
	}
	for _, d := range []*uatest.Device{w.alice, w.bob} {
		check.Eventually(w.t, "the device is connected", func() bool { return check.Err(d.Topics(d.Ctx)) == nil })
	}
}

// running is an ask that has not ended.
type running struct {
	answers <-chan ua.Answer
	stop    func()
}

// ask returns once bob's server has the question.
func (w *world) ask(text string) running {
	ctx, cancel := context.WithCancel(w.alice.Ctx)
	answers, asked, ended := make(chan ua.Answer, 10), make(chan struct{}, 10), make(chan struct{})
	go func() {
		defer close(ended)
		defer close(answers)
		options := ua.AskOptions{Text: text, Follow: true, Asked: func() { asked <- struct{}{} }}
		for answer, err := range w.alice.Ask(ctx, parse(`topic = "bees"`), options) {
			if err == nil {
				answers <- answer
			} else if ctx.Err() == nil {
				w.t.Error(err)
			}
		}
	}()
	r := running{answers, func() { cancel(); <-ended }}
	w.t.Cleanup(r.stop)
	select {
	case <-asked:
	case <-ended:
		w.t.Fatal("nobody was asked")
	}
	return r
}

func (w *world) noPlaintext(texts ...string) {
	for _, s := range w.servers {
		kept := string(check.Must(os.ReadFile(filepath.Join(s.Config.Dir, store.File)))(w.t))
		for _, text := range texts {
			check.Equal(w.t, "the disk has "+text, strings.Contains(kept, text), false)
		}
	}
}

func header(d *uatest.Device, id tism.ID) (header letter.Header) {
	d.OK(d.Read(d.Ctx, id, letter.Visitor{Header: func(h letter.Header) error { header = h; return nil }}))
	return header
}
