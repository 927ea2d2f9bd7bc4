package ua_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// entriesIn counts what the device's server has in a target of its user's.
func entriesIn(d *uatest.Device, name string) int {
	d.T.Helper()
	return check.Must(d.Replicas(d.Ctx, name))(d.T)[0].Entries
}

// comesToHave syncs all of the devices until the first has these subjects in a folder.
func comesToHave(devices []*uatest.Device, folder ua.Folder, want ...string) {
	devices[0].T.Helper()
	check.Eventually(devices[0].T, fmt.Sprintf("%s has %q", folder, want), func() bool {
		for _, d := range devices {
			d.MustSync()
		}
		var got []string
		for _, m := range devices[0].MustList(folder) {
			got = append(got, m.Subject)
		}
		return slices.Equal(got, want)
	})
}

func TestDigestsInACycleTakeEachPostOnce(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	carol, _ := outpost(w, t)
	reader := uatest.Join(t, w.B, w.B.AddUser("dave"))
	gathering(carol, target.Forum, "forum", alice)
	gathering(alice, target.Digest, "ours", bob)
	gathering(bob, target.Digest, "theirs", alice, reader)
	early := carol.Deliver("early", "forum")
	alice.OK(errors.Join(alice.Follow("ours", "forum", true), alice.Follow("ours", "theirs", true), bob.Follow("theirs", "ours", true)))
	large := postsNoise(carol, "forum", "large", largeFile)
	bob.Deliver("editorial", "theirs")

	all := []*uatest.Device{reader, alice, bob}
	comesToHave(all, "theirs", "early", "large", "editorial")
	comesToHave(all[1:], "ours", "early", "large", "editorial")
	comesToHave(all[1:], "theirs", "early", "large", "editorial")
	m := reader.MustMessage(large)
	check.Same(t, "how it shows", []string{string(m.Folder), string(m.From), string(m.Trust), string(m.Via)}, []string{"theirs", carol.Addr(), "verified", bob.Addr()})
	check.Equal(t, "to one who has it from the forum too", alice.MustList("theirs")[1].Via, bob.Address())
	check.Equal(t, "and in the forum", alice.MustList("forum")[1].Via, "")
	check.Equal(t, "the file", len(reader.Attachments(large)["f"]), largeFile)
	check.Equal(t, "a moderator's device has the body", holdsBody(t, alice.Dir, large) || holdsBody(t, bob.Dir, large), false)

	// Each digest still shows it to the other when the forum no longer does.
	carol.MustSync()
	carol.Delivered(carol.Retract(carol.Ctx, early))
	comesToHave(all, "theirs", "large", "editorial")
	for range 3 {
		alice.Has("ours", "large", "editorial")
		bob.Has("theirs", "large", "editorial")
	}
	// Three posts, one removal, and the join notice of the owner, who alone can post one.
	check.Same(t, "entries", []int{entriesIn(alice, "ours"), entriesIn(bob, "theirs")}, []int{5, 5})
}

func TestTwoDevicesFeedADigestAtOnce(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	gathering(bob, target.Forum, "forum", alice)
	gathering(alice, target.Digest, "best")
	alice.OK(alice.Follow("best", "forum", true))
	alice.MustSync()
	devices, before := []*uatest.Device{alice, alice.Another()}, entriesIn(alice, "best")
	const rounds, posts = 3, 30
	for range rounds {
		says(bob, "forum", slices.Repeat([]string{"text"}, posts)...)
		var syncs sync.WaitGroup
		for _, d := range devices {
			syncs.Go(func() { check.Equal(t, "syncing", d.Sync(d.Ctx), nil) })
		}
		syncs.Wait()
	}
	comesToHave(devices, "best", make([]string, rounds*posts)...)
	check.Equal(t, "entries", entriesIn(alice, "best")-before, rounds*posts)
}

func TestARunningAgentFeedsADigestAcrossARotation(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	gathering(bob, target.Group, "group", alice)
	gathering(alice, target.Digest, "best")
	alice.OK(alice.Follow("best", "group", true))
	before := bob.Deliver("before", "group")
	ended := make(chan error, 1)
	ctx, stop := context.WithCancel(alice.Ctx)
	go func() { ended <- alice.Run(ctx) }()
	check.Eventually(t, "the digest has it", func() bool { return len(alice.MustList("best")) == 1 })
	stop()
	check.Equal(t, "it ran until stopped", errors.Is(<-ended, context.Canceled), true)

	check.Must(bob.Rotate(bob.Ctx, "group"))(t)
	check.Must(alice.Rotate(alice.Ctx, "best"))(t)
	bob.Deliver("after", "group")
	comesToHave([]*uatest.Device{alice, bob}, "best", "before", "after")
	bob.Delivered(bob.Retract(bob.Ctx, before))
	comesToHave([]*uatest.Device{alice, bob}, "best", "after")
}

func TestWhatADigestDoesNotTake(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	troll, reader := uatest.Join(t, w.B, w.B.AddUser("troll")), uatest.Join(t, w.A, w.A.AddUser("dave"))
	gathering(bob, target.Forum, "forum", alice, troll)
	check.Must(alice.NewTarget(target.Digest, "best", ua.TargetOptions{MaxSize: tism.MaxSmall}))(t)
	admits(alice, "best", target.Rights{}, reader)
	alice.OK(errors.Join(alice.Block(troll.Address()), alice.Follow("best", "forum", true)))
	troll.Deliver("blocked", "forum")
	postsNoise(bob, "forum", "too large", tism.MaxSmall)
	dull, hidden := bob.Deliver("dull", "forum"), bob.Deliver("hidden", "forum")
	all := []*uatest.Device{reader, alice, bob}
	comesToHave(all, "best", "dull", "hidden")

	// The moderator takes one out, and deletes her own copy of the other.
	alice.Delivered(alice.Retract(alice.Ctx, dull))
	alice.OK(errors.Join(alice.Remove(hidden), alice.Unfollow("best", "forum")))
	bob.Deliver("unfollowed", "forum")
	comesToHave(all, "best", "hidden")
	bob.Delivered(bob.Retract(bob.Ctx, hidden))
	comesToHave(all, "best")
	alice.OK(alice.Follow("best", "forum", true))
	comesToHave(all, "best", "unfollowed")
}

func TestWhatADigestMayFollow(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	gathering(bob, target.Group, "private", alice)
	gathering(bob, target.Live, "call", alice)
	gathering(bob, target.Mailbox, "orders", alice)
	gathering(bob, target.Digest, "his", alice)
	check.Must(alice.NewTarget(target.Digest, "open", ua.TargetOptions{Audience: target.Anyone}))(t)
	gathering(alice, target.Digest, "closed")
	for _, c := range []struct{ digest, source, why string }{
		{"open", "private", "readers"}, {"closed", "private", "readers"}, {"open", "open", "itself"}, {"open", "call", "live"}, {"open", "orders", "right to read"},
		{"his", "private", "owner"}, {"private", "his", "not a digest"}, {"open", "nothing", "no target"},
	} {
		err := alice.Follow(c.digest, c.source, false)
		check.Equal(t, fmt.Sprintf("%v says %q", err, c.why), err != nil && strings.Contains(err.Error(), c.why), true)
	}
	bob.Deliver("secret", "private")
	alice.Has("open")
	alice.OK(alice.Follow("open", "private", true))
	comesToHave([]*uatest.Device{alice}, "open", "secret")
}

func TestAnOpenDigestStopsWhenItsSourceTurnsPrivate(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	check.Must(bob.NewTarget(target.Blog, "blog", ua.TargetOptions{Audience: target.Anyone}))(t)
	admits(bob, "blog", target.Rights{Post: true, Read: true}, alice)
	check.Must(alice.NewTarget(target.Digest, "open", ua.TargetOptions{Audience: target.Anyone}))(t)
	alice.OK(alice.Follow("open", "blog", false))
	bob.Deliver("public", "blog")
	all := []*uatest.Device{alice, bob}
	comesToHave(all, "open", "public")
	// No command does this, but an owner can sign any terms.
	blog, _, err := bob.KeysOf("blog")
	bob.OK(err)
	terms := *check.Must(bob.Target(bob.Ctx, "blog"))(t).Terms
	terms.Serial, terms.Audience = terms.Serial+1, target.Invitees
	alice.OK(alice.SlipCharter(check.Must(blog.Enact(terms))(t)))
	bob.Deliver("private", "blog")
	comesToHave(all, "blog", "public", "private")
	alice.Has("open", "public")
	check.Equal(t, "the digest's owner is warned", alice.Warned("no longer public"), true)
	alice.OK(alice.Follow("open", "blog", true))
	comesToHave(all, "open", "public", "private")
}

func TestADigestLooksOnlyAtWhatHasChanged(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	gathering(bob, target.Forum, "forum", alice)
	gathering(alice, target.Digest, "best")
	alice.OK(alice.Follow("best", "forum", true))
	const history = 40
	says(bob, "forum", slices.Repeat([]string{"text"}, history)...)
	comesToHave([]*uatest.Device{alice}, "best", make([]string, history)...)
	alice.MustSync()
	check.Equal(t, "messages to look at", check.Must(alice.Stirred("best"))(t), 0)
	bob.Deliver("news", "forum")
	comesToHave([]*uatest.Device{alice}, "best", append(make([]string, history), "news")...)
	check.Equal(t, "after one more post", check.Must(alice.Stirred("best"))(t), 1)
}

func TestNoDeviceRescuesWhatADigestsSourceRetracted(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	gathering(bob, target.Forum, "forum", alice)
	gathering(alice, target.Digest, "best")
	alice.OK(alice.Follow("best", "forum", true))
	id := bob.Deliver("regretted", "forum")
	comesToHave([]*uatest.Device{alice}, "best", "regretted")
	phone := alice.Another()
	phone.OK(phone.Move(ua.Archive, id))
	bob.MustSync()
	bob.Delivered(bob.Retract(bob.Ctx, id))
	comesToHave([]*uatest.Device{alice}, "best")
	phone.Has(ua.Archive)
}
