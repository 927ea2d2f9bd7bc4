package moving_test

import (
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism/filter"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestEverythingGoesAlong(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.Alice, w.Bob
	internet := uatest.OpenInternet(t, w.A)
	alice.Deliver("hello", bob.Addr())
	bob.MustSync()
	unread, doomed := sendLarge(bob, "large", alice.Addr()), bob.Deliver("doomed", alice.Addr())
	junk := internet.Bring(t, alice.Addr(), uatest.About("junk"), true)
	alice.Convene(target.Room, "den", ua.TargetOptions{}, bob)
	bob.Convene(target.Room, "ops", ua.TargetOptions{}, alice)
	alice.Convene(target.Blog, "notes", ua.TargetOptions{Audience: target.Anyone})
	alice.Deliver("mine", "den")
	bob.Deliver("his", "ops")
	posted := sendLarge(alice, "pictures", "notes")
	alice.MustSync()
	alice.OK(alice.CreateFolder("kept"))
	alice.OK(alice.Move("kept", unread))
	alice.OK(alice.SetFlag(ua.Seen, true, junk))
	alice.OK(alice.Remove(doomed))
	password := check.Must(alice.AddPassword("phone"))(t)
	check.Must(alice.OfferAbout(alice.Ctx, check.Must(filter.Parse(`topic = "comets"`))(t)))(t)
	alice.MustSync()
	before := alice.Summary()

	alice.Warnings = nil
	alice.RelocateTo(w.C, "ally")
	check.Equal(t, "address", alice.Address(), "ally@c.example")
	check.Equal(t, "warnings", strings.Join(alice.Warnings, "\n"), "")
	check.Same(t, "what she has", alice.Summary(), before)
	check.Equal(t, "the operator sees", account(w.A, "alice").Moved, "ally@c.example")

	// Mail reaches the old mailbox, and then nothing depends on the old server.
	bob.Deliver("after", "alice@a.example")
	awaitEmpty(t, w.A)
	w.A.Stop()
	fresh := alice.Recovered()
	fresh.Has(ua.Inbox, "after")
	fresh.Has(ua.Junk, "junk")
	wantLarge(fresh, unread)
	wantLarge(fresh, posted)
	alice.MustSync()
	check.Same(t, "a recovered device", fresh.Summary(), alice.Summary())
	for _, login := range []string{"ally", "alice", "alice@a.example"} {
		check.Must(fresh.Login(fresh.Ctx, login, password))(t).Close()
	}
	check.Equal(t, "offers", len(check.Must(fresh.Topics(fresh.Ctx))(t)), 1)

	bob.Deliver("in her room", "den")
	alice.Deliver("in his", "ops")
	alice.AwaitSubjects("den", "mine", "in her room")
	bob.AwaitSubjects("ops", "his", "in his")
	check.Must(bob.Accept(bob.Ctx, check.Must(bob.OpenInvite(bob.Ctx, "notes@c.example"))(t), ""))(t)
	bob.AwaitSubjects("notes", "pictures")
	wantLarge(bob, posted)
}

func TestOtherDevicesFollow(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.Alice, w.Bob
	alice.Deliver("hello", bob.Addr())
	phone, stolen := alice.Another(), alice.Another()
	script := uatest.Join(t, w.A, check.Must(alice.AddSendOnlyDevice(alice.Ctx))(t))
	alice.OK(alice.Revoke(alice.Ctx, stolen.DeviceName()))
	bob.Deliver("unseen by the phone", alice.Addr())
	alice.RelocateTo(w.C, "alice")

	// What they do before they have heard is kept, and goes out from the new server.
	check.Must(phone.NewTarget(target.Room, "late", ua.TargetOptions{}))(t)
	for _, d := range []*uatest.Device{phone, script} {
		check.Equal(t, "status", d.Start("from "+d.DeviceName(), bob.Addr()).Status(), wire.Local)
		d.FollowTo(w.C)
		check.Equal(t, "address", d.Address(), "alice@c.example")
		d.Reopen()
	}
	bob.AwaitSubjects(ua.Inbox, "hello", "from "+phone.DeviceName(), "from "+script.DeviceName())
	phone.Has(ua.Inbox, "unseen by the phone")
	alice.MustSync()
	check.Equal(t, "home", check.Must(alice.Target(alice.Ctx, "late"))(t).Home, "c.example")
	check.Same(t, "the phone", phone.Summary(), alice.Summary())

	check.Is(t, "a revoked device", check.Err(stolen.Rejoin(stolen.Ctx)), wire.Denied)
	if phone.Warned("lost") {
		t.Errorf("a move is taken for a loss: %q", phone.Warnings)
	}
}

func TestASecondMoveAndAMoveBack(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.Alice, w.Bob
	sleeper, follower := alice.Another(), alice.Another()
	alice.Convene(target.Room, "den", ua.TargetOptions{}, bob)
	first := sendLarge(bob, "at a", alice.Addr())
	alice.RelocateTo(w.C, "alice")
	bob.Deliver("at c", alice.Addr())
	// The last is where a member of her room is, and so has a copy of it.
	alice.RelocateTo(w.B, "al")
	bob.Deliver("at b", "den")
	follower.FollowTo(w.B)

	_, err := wire.AddUser.Call(t.Context(), w.A, wire.AddUserRequest{Name: "alice"})
	check.Is(t, "giving the name out again", err, wire.Exists)
	link := tatest.Operate(w.A, wire.AddUser, wire.AddUserRequest{Name: "alice", Returning: true})
	impostor := uatest.NewDevice(t, w.A)
	_, _, err = ua.Join(t.Context(), impostor.Dir, link, impostor.Options())
	check.Is(t, "joining by that link", err, wire.Exists)
	check.Is(t, "another's move by it", bob.TryMove(w.A, link), wire.Exists)
	alice.OK(alice.TryMove(w.A, link))

	bob.Deliver("back", "alice@a.example")
	bob.Deliver("at a again", "den")
	sleeper.FollowTo(w.A)
	follower.FollowTo(w.A)
	for _, d := range []*uatest.Device{alice, sleeper, follower} {
		d.AwaitSubjects(ua.Inbox, "at a", "at c", "back")
		d.AwaitSubjects("den", "at b", "at a again")
	}
	wantLarge(sleeper, first)
	check.Equal(t, "the operator sees", account(w.A, "alice").Moved, "")

	moves := tatest.Operate(w.A, wire.MovesOf, "alice@a.example")
	check.OK(t, moves.Verify(alice.Root()))
	var path []keys.Address
	for _, n := range moves {
		path = append(path, n.To.Address)
	}
	check.Same(t, "path", path, []keys.Address{"alice@c.example", "al@b.example", "alice@a.example"})
}

func TestWhatCannotWorkIsRefusedFirst(t *testing.T) {
	w := newWorld(t)
	alice := w.Alice
	sendLarge(w.Bob, "large", alice.Addr())
	alice.Convene(target.Blog, "news", ua.TargetOptions{Audience: target.Anyone})
	carol := uatest.Join(t, w.C, w.C.AddUser("carol"))
	used := w.C.AddUser("dave")
	uatest.Join(t, w.C, used)
	apart := tatest.Start(t, "d.example")
	refused := func(link wire.JoinLink, words string) {
		t.Helper()
		_, err := alice.Relocate(alice.Ctx, link, func(ua.Outlook) error { return wire.Cancelled.Errorf("she was asked") })
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
	refused(tatest.Operate(w.C, wire.AddUser, wire.AddUserRequest{Name: "alice", Quota: large}), "may store 300 KiB")
	refused(check.Must(carol.AddDevice(carol.Ctx))(t), "is taken")
	refused(used, "is someone else's")
	refused(w.A.AddUser("alicia"), "where you are already")
	refused(apart.AddUser("alice"), "cannot reach it")
	refused(w.C.AddUser("alice"), "may store 300 KiB") // A new link leaves the quota as it was.
	link := tatest.Operate(w.C, wire.AddUser, wire.AddUserRequest{Name: "alice", Quota: 100 * large})
	refused(link, "she was asked")
	carol.Convene(target.Blog, "News", ua.TargetOptions{Audience: target.Colleagues})
	carol.MustSync()
	refused(link, `an open target called "news"`)

	if there := account(w.C, "alice"); there.Arriving || account(w.A, "alice").Moved != "" {
		t.Errorf("a refused move has changed something: %+v", there)
	}
	uatest.Join(t, w.C, link)
	alice.Has(ua.Inbox, "large")
}
