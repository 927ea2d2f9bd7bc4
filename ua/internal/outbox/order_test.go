package outbox_test

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/enrol"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/uatest"
)

// awkward is a text that a [balking] server cannot take.
var awkward = strings.Repeat("a", 9000)

// balking is a line to a server that has a fault with any awkward text, until it is mended.
type balking struct {
	wire.Line
	mended *atomic.Bool
}

func (b balking) Request(ctx context.Context, op string, body []byte) ([]byte, error) {
	isAwkward := func(p wire.Post) bool { return p.Item.TISM != nil && p.Item.TISM.Size >= int64(len(awkward)) }
	var posts []wire.Post
	if !b.mended.Load() && codec.Decode(body, &posts) == nil && slices.ContainsFunc(posts, isAwkward) {
		return nil, wire.Unavailable.Errorf("the server has a fault")
	}
	return b.Line.Request(ctx, op, body)
}

// balk puts a device on such a line.
func balk(d *uatest.Device) (mend func()) {
	d.Close()
	var mended atomic.Bool
	connect := func(key keys.Public) (wire.Line, error) {
		line, err := d.Server.Dial(key)
		return balking{line, &mended}, err
	}
	ring := check.Must(keyring.Read(filepath.Join(d.Dir, enrol.KeyringFile), nil))(d.T)
	d.Agent = check.Must(ua.OpenHosted(device.Config{Dir: d.Dir, Ring: ring, Host: connect}, d.Options()))(d.T)
	return func() { mended.Store(true) }
}

// leaves sends a text, and reports whether the server has taken it.
func leaves(d *uatest.Device, subject, text string, to ...string) bool {
	d.T.Helper()
	sent := check.Must(d.SendTexts(d.Ctx, to, subject, text))(d.T)[0]
	d.OK(sent.Err())
	return sent.Status() != wire.Local
}

func TestALineThatIsRefusedForNowIsNotOvertaken(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	mend := balk(alice)
	check.Equal(t, "the first leaves", leaves(alice, "1", awkward, bob.Addr()), false)
	check.Equal(t, "the second leaves", leaves(alice, "2", "text", bob.Addr()), false)
	mend()
	alice.Deliver("3", bob.Addr())
	bob.Has(ua.Inbox, "1", "2", "3")
	check.Same(t, "their numbers, in order of arrival", subjectsByNumber(bob), []string{"1", "2", "3"})
}

func subjectsByNumber(d *uatest.Device) (subjects []string) {
	for _, c := range d.Copies(ua.Inbox) {
		subjects = append(subjects, d.MustMessage(c.Message).Subject)
	}
	return subjects
}

func TestAStuckLineHoldsUpOnlyItsOwnConversationAndNotForLong(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob, carol := w.Alice, w.Bob, uatest.Join(t, w.B, w.B.AddUser("carol"))
	balk(alice)
	check.Equal(t, "the stuck line leaves", leaves(alice, "Stuck", awkward, bob.Addr()), false)
	check.Equal(t, "mail to both leaves", leaves(alice, "Both", "text", bob.Addr(), carol.Addr()), true)
	check.Equal(t, "stuck mail to both leaves", leaves(alice, "Stuck too", awkward, bob.Addr(), carol.Addr()), false)
	check.Equal(t, "a line to her leaves", leaves(alice, "Hers", "text", carol.Addr()), true)
	w.A.Advance(time.Minute)
	check.Equal(t, "a line to him leaves, a minute later", leaves(alice, "His", "text", bob.Addr()), true)
	check.Equal(t, "still waiting", len(check.Must(alice.Unsent())(t)), 3)
}

func TestStuckInternetMailHoldsUpNoOther(t *testing.T) {
	w := uatest.NewWorld(t)
	uatest.OpenInternet(t, w.A)
	balk(w.Alice)
	check.Equal(t, "the first leaves", leaves(w.Alice, "Stuck", awkward, "carol@c.example"), false)
	check.Equal(t, "the second leaves", leaves(w.Alice, "Other", "text", "dave@d.example"), true)
}

func TestSendingOfflineCostsNoMoreForWhatWaitsAlready(t *testing.T) {
	server := tatest.Start(t, "a.example") // A world would run beside other tests, whose allocations count too.
	alice, to := uatest.Join(t, server, server.AddUser("alice")), uatest.Join(t, server, server.AddUser("bob")).Addr()
	alice.Deliver("Hello", to)
	server.Stop()
	cost := func() float64 { return testing.AllocsPerRun(5, func() { leaves(alice, "One", "text", to) }) }
	few := cost()
	check.Must(alice.SendTexts(alice.Ctx, []string{to}, "Many", slices.Repeat([]string{"text"}, 250)...))(t)
	if many := cost(); many > 2*few {
		t.Errorf("a line takes %.0f allocations, and %.0f behind 250 others", few, many)
	}
}
