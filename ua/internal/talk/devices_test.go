package talk_test

import (
	"slices"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func idsOf(posts []ua.Post) (ids []tism.ID) {
	for _, p := range posts {
		ids = append(ids, p.ID)
	}
	return ids
}

func rekey(d *uatest.Device) {
	d.T.Helper()
	d.Close()
	d.Agent = check.Must(ua.Rekey(d.Ctx, d.Dir, d.Phrase, d.Options()))(d.T)
	d.MustSync()
}

func TestReadingARoomCostsItsReaderAlmostNothing(t *testing.T) {
	const lines = 200
	alice, bob := newWorld(t)
	alice.Host(target.Room, "ops", ua.TargetOptions{}, bob)
	alice.MustSay("ops", "first")
	awaitPosts(bob, "ops", 1)
	logged := func() int64 { bob.MustSync(); return bob.Used() }
	before := logged()
	alice.MustSay("ops", numbered(lines)...)
	posts := awaitPosts(bob, "ops", lines+1)
	check.Equal(t, "bytes logged for receiving", logged()-before, 0)
	bob.OK(bob.MarkRead("ops", idsOf(posts)...))
	if cost := logged() - before; cost == 0 || cost > 2000+20*lines {
		t.Errorf("marking %d lines as read logged %d bytes", lines, cost)
	}
}

func TestAllDevicesAgreeOnWhatIsRead(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob, other := w.Alice, w.Bob, w.Bob.Another()
	alice.Host(target.Room, "ops", ua.TargetOptions{}, bob)
	late := alice.Another()
	w.A.Stop()
	late.MustSay("ops", "late")
	w.A.Restart()
	alice.Reopen()
	alice.MustSay("ops", "read", "unread again", "read again")
	ids := idsOf(awaitPosts(bob, "ops", 3))
	awaitPosts(other, "ops", 3)
	bob.OK(bob.MarkRead("ops", ids...))
	bob.OK(bob.SetFlag(ua.Seen, false, ids[1:]...))
	bob.OK(bob.MarkRead("ops", ids[2]))
	bob.MustSync()
	late.Reopen()
	late.MustSync()
	for _, d := range []*uatest.Device{bob, other, bob.Another()} {
		unread := slices.DeleteFunc(awaitPosts(d, "ops", 4), func(p ua.Post) bool { return !p.Unread })
		check.Same(t, "unread", textsOf(unread), []string{"late", "unread again"})
		check.Equal(t, "the count", conversation(d, "ops").Unread, 2)
		check.Equal(t, "in a mail client", d.MustMessage(ids[0]).Has(ua.Seen), true)
	}
}

func TestANewDeviceJudgesPostsAsTheyWereJudgedWhenTheyCame(t *testing.T) {
	for name, change := range map[string]func(alice, bob *uatest.Device){
		"he blocks her": func(alice, bob *uatest.Device) {
			bob.OK(bob.Block(alice.Address()))
			refused := alice.MustSay("ops", "refused")[0].ID
			check.Eventually(bob.T, "it comes", func() bool { bob.MustSync(); return check.Err(bob.Message(refused)) == nil })
		},
		"a device that is behind blocks her": func(alice, bob *uatest.Device) {
			other := uatest.Join(bob.T, bob.Server, check.Must(bob.AddDevice(bob.Ctx))(bob.T))
			other.OK(other.Block(alice.Address()))
			other.MustSync()
		},
		"she replaces her keys": func(alice, bob *uatest.Device) {
			rekey(alice)
			alice.MustSay(bob.Addr(), "new keys")
			awaitPosts(bob, alice.Addr(), 1)
		},
		"he replaces his": func(_, bob *uatest.Device) { rekey(bob) },
	} {
		t.Run(name, func(t *testing.T) {
			w := uatest.NewWorld(t)
			alice, bob := w.Alice, w.Bob
			uatest.Join(t, w.A, w.A.AddUser("carol")).Host(target.Room, "ops", ua.TargetOptions{}, alice, bob)
			alice.MustSay("ops", "hers")
			bob.MustSay("ops", "his")
			awaitPosts(bob, "ops", 2)
			change(alice, bob)
			bob.MustSync()
			for _, d := range []*uatest.Device{bob, bob.Another()} {
				posts := awaitPosts(d, "ops", 2)
				check.Same(t, "posts", textsOf(posts), []string{"hers", "his"})
				check.Same(t, "trust", []ua.Trust{posts[0].Trust, posts[1].Trust}, []ua.Trust{ua.Verified, ua.Verified})
			}
		})
	}
}

func TestDevicesThatDecideApartEndWithTheSameFolders(t *testing.T) {
	for name, apart := range map[string]func(alice, bob, other *uatest.Device, invite target.Invite){
		"each names the room": func(_, _, other *uatest.Device, invite target.Invite) {
			check.Must(other.Accept(other.Ctx, invite, "work"))(other.T)
		},
		"one refuses what the other has let in": func(alice, _, other *uatest.Device, _ target.Invite) {
			other.OK(other.Block(alice.Address()))
		},
	} {
		t.Run(name, func(t *testing.T) {
			alice, bob := newWorld(t)
			other := bob.Another()
			invite := alice.Host(target.Room, "ops", ua.TargetOptions{}, bob)
			alice.MustSay("ops", "read", "unread")
			bob.OK(bob.MarkRead("ops", awaitPosts(bob, "ops", 2)[0].ID))
			apart(alice, bob, other, invite)
			for _, d := range []*uatest.Device{other, bob, other, bob, other} {
				d.MustSync()
			}
			room := check.Must(bob.Targets())(t)[0].Name
			for _, d := range []*uatest.Device{bob, other, bob.Another()} {
				check.Same(t, "posts", textsOf(awaitPosts(d, room, 2)), []string{"read", "unread"})
				check.Same(t, "folders", d.Summary(), bob.Summary())
			}
		})
	}
}

func TestPostsFollowANameThatAnotherDeviceGives(t *testing.T) {
	alice, bob := newWorld(t)
	invite := alice.Host(target.Room, "ops", ua.TargetOptions{}, bob)
	other := bob.Another()
	alice.MustSay("ops", "hello")
	awaitPosts(other, "ops", 1)
	check.Must(bob.Leave(bob.Ctx, "ops"))(t)
	check.Must(bob.Accept(bob.Ctx, invite, "work"))(t)
	awaitPosts(bob, "work", 1)
	other.MustSync()
	awaitPosts(other, "work", 1)
	check.Equal(t, "in its folder", len(other.MustList("work")), 1)
}
