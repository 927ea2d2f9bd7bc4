package bulletin_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/store"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism/filter"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestAPublicPostIsAnnouncedAlongAChain(t *testing.T) {
	t.Parallel()
	chain := tatest.Chain(t, "a.example", "b.example", "c.example")
	alice, near, far := blogger(t, chain[2]), newReader(t, chain[1]), newReader(t, chain[0])
	id := alice.Deliver("Quinces are ripe", "notes")
	near.gets("Quinces are ripe")
	far.gets("Quinces are ripe")

	a := far.read[0]
	check.Equal(t, "its message", a.TISM, id)
	check.Equal(t, "its ID", a.ID, near.read[0].ID)
	check.Equal(t, "its attributes", check.Sure(filter.Parse(
		`target = "notes@c.example" and kind = "blog" and from = "alice@c.example" and text contains "quinces" and size > 0 and date > 2020-01-01`,
	)).Match(a.Attrs), true)
	check.Equal(t, "verified where its key is known", near.read[0].Verified, true)
	check.Equal(t, "verified elsewhere", a.Verified, false)
	for _, s := range chain {
		file := check.Must(os.ReadFile(filepath.Join(s.Config.Dir, store.File)))(t)
		check.Equal(t, "plain text on disk", bytes.Contains(file, []byte("Quinces")), false)
	}

	tatest.Operate(chain[0], wire.BlockPeer, "c.example")
	check.Equal(t, "read from a blocked domain", len(far.afresh().catchUp()), 0)
}

func TestOnlyWhatAnyoneMayReadIsAnnounced(t *testing.T) {
	t.Parallel()
	s := tatest.Start(t, "a.example")
	alice, bob := blogger(t, s), newReader(t, s)
	check.Must(alice.NewTarget(target.Blog, "diary", ua.TargetOptions{}))(t)
	check.Must(alice.NewTarget(target.Group, "staff", ua.TargetOptions{Audience: target.Colleagues}))(t)
	check.Must(alice.NewTarget(target.Mailbox, "tips", public))(t)
	check.Must(alice.NewTarget(target.Forum, "square", public))(t)
	alice.MustSync()
	for _, name := range []string{"diary", "staff", "tips", alice.Addr(), "square", "notes"} {
		alice.Deliver("in "+name, name)
	}
	bob.gets("in square", "in notes")

	sieved := bob.afresh()
	sieved.sieve = []filter.Filter{check.Sure(filter.Parse(`kind = "blog"`))}
	sieved.gets("in notes")
	check.Equal(t, "the cursor after a sieve", sieved.cursor, bob.cursor)
}

func TestPostsWaitForTheirAnnouncementsAcrossARestart(t *testing.T) {
	t.Parallel()
	s := tatest.Start(t, "a.example")
	alice := uatest.Join(t, s, s.AddUser("alice"))
	check.Must(alice.NewTarget(target.Blog, "notes", public))(t)
	alice.MustSync()
	regretted := alice.Deliver("regretted", "notes")
	alice.Deliver("kept", "notes")
	alice.MustSync()
	alice.MustAwait(alice.Retract(t.Context(), regretted))
	s.Restart()
	uatest.Announce(t, s)
	newReader(t, s).gets("kept")
}

func TestARetractedPostIsWithdrawnEverywhere(t *testing.T) {
	t.Parallel()
	chain := tatest.Chain(t, "a.example", "b.example", "c.example")
	alice, bob := blogger(t, chain[0]), newReader(t, chain[2])
	id := alice.Deliver("regretted", "notes")
	bob.gets("regretted")
	alice.MustSync()
	alice.MustAwait(alice.Retract(t.Context(), id))
	alice.Deliver("marker", "notes")
	bob.gets("regretted", "marker")
	bob.afresh().gets("marker")
}

func TestEachIsGotOnceThroughPartitionsRestartsAndMoves(t *testing.T) {
	t.Parallel()
	a := tatest.Start(t, "a.example")
	b, above := a.StartChild("b.example")
	c, _ := b.StartChild("c.example", tatest.Under("b.example", "a.example"))
	tatest.Connect(a, c)
	alice, bob := blogger(t, a), newReader(t, c)
	alice.Deliver("first", "notes")
	bob.gets("first")

	above.Cut()
	alice.Deliver("while parted", "notes")
	above.Heal()
	bob.gets("first", "while parted")

	c.Stop()
	alice.Deliver("while stopped", "notes")
	c.Restart()
	bob.gets("first", "while parted", "while stopped")

	b.Stop()
	alice.Deliver("by the fallback", "notes")
	bob.gets("first", "while parted", "while stopped", "by the fallback")

	b.Restart()
	c.AwaitParent(b)
	alice.Deliver("last", "notes")
	all := []string{"first", "while parted", "while stopped", "by the fallback", "last"}
	bob.gets(all...)

	late, _ := c.StartChild("d.example")
	newReader(t, late).gets(all...)
}

func TestARestoredServerHidesNothingFromOldCursors(t *testing.T) {
	t.Parallel()
	chain := tatest.Chain(t, "a.example", "b.example", "c.example")
	alice, bob := blogger(t, chain[0]), newReader(t, chain[2])
	restore := uatest.BackUp(t, chain[1])
	alice.Deliver("lost in the middle", "notes")
	bob.gets("lost in the middle")
	restore()
	alice.Deliver("afterwards", "notes")
	bob.gets("lost in the middle", "afterwards")
	newReader(t, chain[1]).gets("lost in the middle", "afterwards")
}

func TestAReaderIsWokenAndToldWhatItMissed(t *testing.T) {
	t.Parallel()
	chain := tatest.Chain(t, "a.example", "b.example")
	alice, bob := blogger(t, chain[0]), newReader(t, chain[1])
	alice.Deliver("old", "notes")
	bob.gets("old")

	line := bob.dial()
	wakes := check.Must(line.Wakes())(t)
	latest := check.Must(wire.Bulletins.Call(t.Context(), line, wire.BulletinRequest{Latest: true}))(t)
	check.Equal(t, "the latest cursor", latest.Next, bob.cursor)
	alice.Deliver("unread", "notes")
	check.Eventually(t, "the device is woken", func() bool { return len(wakes) > 0 })
	bob.afresh().gets("old", "unread")

	chain[1].Advance(wire.AnnouncementLife + time.Hour)
	check.Same(t, "what it has read", bob.catchUp(), []string{"old"})
	check.Equal(t, "it is told", bob.missed, true)
	check.Is(t, "a large sieve", check.Err(wire.Bulletins.Call(t.Context(), line, wire.BulletinRequest{Sieve: make([]filter.Filter, wire.MaxSieve+1)})), wire.TooLarge)
}

func TestAnotherServerCannotAnnounceInAKnownDomainsName(t *testing.T) {
	t.Parallel()
	chain := tatest.Chain(t, "a.example", "b.example")
	namesake, _ := chain[1].StartChild("c.example")
	chain[0].Trust(tatest.Start(t, "c.example"))
	near, far := newReader(t, chain[1]), newReader(t, chain[0])
	blogger(t, namesake).Deliver("under another key", "notes")
	near.gets("under another key")
	middle := uatest.Join(t, chain[1], chain[1].AddUser("carol"))
	uatest.Announce(t, chain[1])
	check.Must(middle.NewTarget(target.Blog, "notes", public))(t)
	middle.MustSync()
	middle.Deliver("marker", "notes")
	far.gets("marker")
}
