package ua_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.org/ums/ta/tatest"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// entriesIn counts what the device's server has in a target of its user's.
func (d *device) entriesIn(name string) int {
	d.t.Helper()
	return must(d.Replicas(d.ctx, name))(d.t)[0].Entries
}

// comesToHave syncs all of the devices until the first has these subjects in a folder.
func comesToHave(devices []*device, folder ua.Folder, want ...string) {
	devices[0].t.Helper()
	tatest.Eventually(devices[0].t, fmt.Sprintf("%s has %q", folder, want), func() bool {
		for _, d := range devices {
			d.sync()
		}
		var got []string
		for _, m := range devices[0].list(folder) {
			got = append(got, m.Subject)
		}
		return slices.Equal(got, want)
	})
}

func TestDigestsInACycleTakeEachPostOnce(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.alice, w.bob
	carol, _ := w.outpost(t)
	reader := join(t, w.b, w.b.AddUser("dave"))
	carol.gathering(target.Forum, "forum", alice)
	alice.gathering(target.Digest, "ours", bob)
	bob.gathering(target.Digest, "theirs", alice, reader)
	early := carol.send("early", "forum")
	alice.ok(errors.Join(alice.Follow("ours", "forum", true), alice.Follow("ours", "theirs", true), bob.Follow("theirs", "ours", true)))
	large := carol.postsNoise("forum", "large", largeFile)
	bob.send("editorial", "theirs")

	all := []*device{reader, alice, bob}
	comesToHave(all, "theirs", "early", "large", "editorial")
	comesToHave(all[1:], "ours", "early", "large", "editorial")
	comesToHave(all[1:], "theirs", "early", "large", "editorial")
	m := reader.message(large)
	same(t, "how it shows", []string{string(m.Folder), string(m.From), string(m.Trust), string(m.Via)}, []string{"theirs", carol.address(), "verified", bob.address()})
	equal(t, "to one who has it from the forum too", alice.list("theirs")[1].Via, bob.Address())
	equal(t, "and in the forum", alice.list("forum")[1].Via, "")
	equal(t, "the file", len(reader.attachments(large)["f"]), largeFile)
	equal(t, "a moderator's device has the body", holdsBody(t, alice.dir, large) || holdsBody(t, bob.dir, large), false)

	// Each digest still shows it to the other when the forum no longer does.
	carol.sync()
	carol.delivered(carol.Retract(carol.ctx, early))
	comesToHave(all, "theirs", "large", "editorial")
	for range 3 {
		alice.has("ours", "large", "editorial")
		bob.has("theirs", "large", "editorial")
	}
	// Three posts, one removal, and the join notice of the owner, who alone can post one.
	same(t, "entries", []int{alice.entriesIn("ours"), bob.entriesIn("theirs")}, []int{5, 5})
}

func TestTwoDevicesFeedADigestAtOnce(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.alice, w.bob
	bob.gathering(target.Forum, "forum", alice)
	alice.gathering(target.Digest, "best")
	alice.ok(alice.Follow("best", "forum", true))
	alice.sync()
	devices, before := []*device{alice, alice.another()}, alice.entriesIn("best")
	const rounds, posts = 3, 30
	for range rounds {
		bob.says("forum", slices.Repeat([]string{"text"}, posts)...)
		var syncs sync.WaitGroup
		for _, d := range devices {
			syncs.Go(func() { equal(t, "syncing", d.Sync(d.ctx), nil) })
		}
		syncs.Wait()
	}
	comesToHave(devices, "best", make([]string, rounds*posts)...)
	equal(t, "entries", alice.entriesIn("best")-before, rounds*posts)
}

func TestARunningAgentFeedsADigestAcrossARotation(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.alice, w.bob
	bob.gathering(target.Group, "group", alice)
	alice.gathering(target.Digest, "best")
	alice.ok(alice.Follow("best", "group", true))
	before := bob.send("before", "group")
	ended := make(chan error, 1)
	ctx, stop := context.WithCancel(alice.ctx)
	go func() { ended <- alice.Run(ctx) }()
	tatest.Eventually(t, "the digest has it", func() bool { return len(alice.list("best")) == 1 })
	stop()
	equal(t, "it ran until stopped", errors.Is(<-ended, context.Canceled), true)

	must(bob.Rotate(bob.ctx, "group"))(t)
	must(alice.Rotate(alice.ctx, "best"))(t)
	bob.send("after", "group")
	comesToHave([]*device{alice, bob}, "best", "before", "after")
	bob.delivered(bob.Retract(bob.ctx, before))
	comesToHave([]*device{alice, bob}, "best", "after")
}

func TestWhatADigestDoesNotTake(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.alice, w.bob
	troll, reader := join(t, w.b, w.b.AddUser("troll")), join(t, w.a, w.a.AddUser("dave"))
	bob.gathering(target.Forum, "forum", alice, troll)
	must(alice.NewTarget(target.Digest, "best", ua.TargetOptions{MaxSize: tism.MaxSmall}))(t)
	alice.admits("best", target.Rights{}, reader)
	alice.ok(errors.Join(alice.Block(troll.Address()), alice.Follow("best", "forum", true)))
	troll.send("blocked", "forum")
	bob.postsNoise("forum", "too large", tism.MaxSmall)
	dull, hidden := bob.send("dull", "forum"), bob.send("hidden", "forum")
	all := []*device{reader, alice, bob}
	comesToHave(all, "best", "dull", "hidden")

	// The moderator takes one out, and deletes her own copy of the other.
	alice.delivered(alice.Retract(alice.ctx, dull))
	alice.ok(errors.Join(alice.Remove(hidden), alice.Unfollow("best", "forum")))
	bob.send("unfollowed", "forum")
	comesToHave(all, "best", "hidden")
	bob.delivered(bob.Retract(bob.ctx, hidden))
	comesToHave(all, "best")
	alice.ok(alice.Follow("best", "forum", true))
	comesToHave(all, "best", "unfollowed")
}

func TestWhatADigestMayFollow(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.alice, w.bob
	bob.gathering(target.Group, "private", alice)
	bob.gathering(target.Live, "call", alice)
	bob.gathering(target.Mailbox, "orders", alice)
	bob.gathering(target.Digest, "his", alice)
	must(alice.NewTarget(target.Digest, "open", ua.TargetOptions{Audience: target.Anyone}))(t)
	alice.gathering(target.Digest, "closed")
	for _, c := range []struct{ digest, source, why string }{
		{"open", "private", "readers"}, {"closed", "private", "readers"}, {"open", "open", "itself"}, {"open", "call", "live"}, {"open", "orders", "right to read"},
		{"his", "private", "owner"}, {"private", "his", "not a digest"}, {"open", "nothing", "no target"},
	} {
		err := alice.Follow(c.digest, c.source, false)
		equal(t, fmt.Sprintf("%v says %q", err, c.why), err != nil && strings.Contains(err.Error(), c.why), true)
	}
	bob.send("secret", "private")
	alice.has("open")
	alice.ok(alice.Follow("open", "private", true))
	comesToHave([]*device{alice}, "open", "secret")
}

func TestAnOpenDigestStopsWhenItsSourceTurnsPrivate(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.alice, w.bob
	heir := join(t, w.b, w.b.AddUser("heir"))
	must(bob.NewTarget(target.Blog, "blog", ua.TargetOptions{Audience: target.Anyone}))(t)
	bob.admits("blog", target.Rights{Post: true, Read: true}, alice, heir)
	must(alice.NewTarget(target.Digest, "open", ua.TargetOptions{Audience: target.Anyone}))(t)
	alice.ok(alice.Follow("open", "blog", false))
	bob.send("public", "blog")
	all := []*device{alice, bob, heir}
	comesToHave(all, "open", "public")
	after := func(what string, try func() bool) {
		tatest.Eventually(t, what, func() bool {
			for _, d := range all {
				d.sync()
			}
			return try()
		})
	}
	after("all are members", func() bool { return len(must(bob.Members("blog"))(t)) == len(all) })
	bob.ok(bob.Transfer(bob.ctx, "blog", heir.Address()))
	after("the offer is taken", func() bool { return heir.TakeOver(heir.ctx, "blog") == nil })
	after("the digest's owner is warned", func() bool { return alice.warned("no longer public") })
	heir.send("private", "blog")
	comesToHave(all, "blog", "public", "private")
	alice.has("open", "public")
	alice.ok(alice.Follow("open", "blog", true))
	comesToHave(all, "open", "public", "private")
}

func TestADigestLooksOnlyAtWhatHasChanged(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.alice, w.bob
	bob.gathering(target.Forum, "forum", alice)
	alice.gathering(target.Digest, "best")
	alice.ok(alice.Follow("best", "forum", true))
	const history = 40
	bob.says("forum", slices.Repeat([]string{"text"}, history)...)
	comesToHave([]*device{alice}, "best", make([]string, history)...)
	alice.sync()
	equal(t, "messages to look at", must(alice.Stirred("best"))(t), 0)
	bob.send("news", "forum")
	comesToHave([]*device{alice}, "best", append(make([]string, history), "news")...)
	equal(t, "after one more post", must(alice.Stirred("best"))(t), 1)
}

func TestNoDeviceRescuesWhatADigestsSourceRetracted(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.alice, w.bob
	bob.gathering(target.Forum, "forum", alice)
	alice.gathering(target.Digest, "best")
	alice.ok(alice.Follow("best", "forum", true))
	id := bob.send("regretted", "forum")
	comesToHave([]*device{alice}, "best", "regretted")
	phone := alice.another()
	phone.ok(phone.Move(ua.Archive, id))
	bob.sync()
	bob.delivered(bob.Retract(bob.ctx, id))
	comesToHave([]*device{alice}, "best")
	phone.has(ua.Archive)
}
