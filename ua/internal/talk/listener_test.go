package talk_test

import (
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/ua"
)

func TestLinesAreHeardOnceAndKeepTheirOrder(t *testing.T) {
	alice, bob := newWorld(t)
	alice.Host(target.Room, "Ops", ua.TargetOptions{}, bob)
	alice.MustSay("ops", "before")
	awaitPosts(bob, "ops", 1)
	awaitPosts(alice, "ops", 1)
	here, there := listen(bob), listen(alice)
	texts := numbered(300)
	for in, at := range map[string]*ear{"Ops": there, alice.Addr(): nil} {
		said := bob.MustSay(in, texts...)
		heardAs := "Ops"
		if at == nil {
			at, heardAs = there, bob.Addr()
		}
		for _, l := range []*ear{at, here} {
			for i := 0; i < len(said); {
				if e := l.next(); e.Kind == ua.Posted {
					check.Equal(t, "the post", e.Post.ID, said[i].ID)
					check.Equal(t, "own", e.Post.Own, l == here)
					i++
				}
			}
		}
		check.Same(t, "history", textsOf(history(alice, heardAs, ua.Span{Limit: len(texts)})), texts)
	}
}

func TestALabelKeepsItsPlaceAcrossARestart(t *testing.T) {
	alice, bob := newWorld(t)
	alice.Host(target.Room, "ops", ua.TargetOptions{}, bob)
	alice.MustSay("ops", "before the label")
	awaitPosts(bob, "ops", 1)
	bob.OK(resume(bob, "irc").Close())

	alice.MustSay("ops", "one")
	l := resume(bob, "irc")
	l.hears("posted ops alice: one")
	l.Keep(l.Mark())
	alice.MustSay("ops", "two")
	l.hears("posted ops alice: two") // and never passes it on
	bob.OK(l.Close())
	check.Is(t, "after Close", check.Err(l.Next(bob.Ctx)), ua.ErrListenerClosed)

	alice.MustSay(bob.Addr(), "three")
	bob.Reopen()
	resume(bob, "irc").hears("posted ops alice: two", "posted alice@a.example alice: three")
}

func TestChangesToATargetAreHeard(t *testing.T) {
	alice, bob := newWorld(t)
	owner, member := listen(alice), listen(bob)
	check.Must(alice.NewTarget(target.Room, "ops", ua.TargetOptions{Topic: "Disks"}))(t)
	owner.hears("gained ops Disks")
	check.Must(alice.SendInvite(alice.Ctx, "ops", target.Rights{}, bob.Addr()))(t)
	owner.hears("posted bob@b.example alice: alice@a.example invites", "settled bob@b.example")
	invited := member.hears("posted alice@a.example", "invited alice@a.example alice@a.example ops")
	invite := check.Must(bob.InviteIn(bob.Ctx, invited.Post.ID))(t)
	check.Must(bob.Accept(bob.Ctx, invite, ""))(t)
	member.hears("gained ops Disks")
	owner.hears("joined ops bob@b.example")

	alice.OK(alice.SetTopic(alice.Ctx, "ops", "Fans"))
	owner.hears("topic set ops alice@a.example Fans")
	member.hears("topic set ops alice@a.example Fans")
	check.Is(t, "a member's topic", bob.SetTopic(bob.Ctx, "ops", "Mine"), target.ErrNotOwner)

	id := alice.MustSay("ops", "oops")[0].ID
	owner.hears("posted ops alice: oops")
	member.hears("posted ops alice: oops")
	check.Must(alice.Retract(alice.Ctx, id))(t)
	check.Equal(t, "withdrawn", owner.hears("withdrawn ops").Post.ID, id)
	check.Equal(t, "withdrawn", member.hears("withdrawn ops").Post.ID, id)

	check.Must(bob.Leave(bob.Ctx, "ops"))(t)
	member.hears("lost ops")
	owner.hears("left ops bob@b.example")
	check.Must(bob.Accept(bob.Ctx, invite, ""))(t)
	member.hears("gained ops Fans")
	owner.hears("joined ops bob@b.example")

	check.Equal(t, "the successor's topic", check.Must(alice.Kick(alice.Ctx, "ops", bob.Address()))(t).Topic, "Fans")
	owner.hears("kicked ops bob@b.example")
	member.hears("kicked ops bob@b.example")
}

func TestLivePostsAreHeard(t *testing.T) {
	alice, bob := newWorld(t)
	alice.Host(target.Live, "call", ua.TargetOptions{}, bob)
	l := listen(bob)
	first := alice.MustSay("call", "hello")[0]
	check.Must(alice.Say(alice.Ctx, "call", ua.Line{Text: "again", Parent: first.ID}))(t)
	heard := l.hears("posted call alice: hello", "posted call alice: again").Post
	check.Equal(t, "unstored", heard.Unstored && first.Unstored, true)
	check.Equal(t, "parent", heard.Parent, first.ID)
	check.Equal(t, "history", len(history(bob, "call", ua.Span{})), 0)
}
