package talk_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// A client that only listens must end up showing what one that only pages does.
func TestListenersPagesAndCountsAgreeWhateverTheUserDoes(t *testing.T) {
	const seed, steps = 5, 80
	alice, bob := newWorld(t)
	alice.Host(target.Room, "ops", ua.TargetOptions{}, bob)
	random, names := rand.New(rand.NewPCG(seed, seed)), []string{"ops", alice.Addr()}
	folders := []ua.Folder{ua.Inbox, ua.Archive, ua.Trash, ua.Junk, "ops", "mine"}
	eager, asleep := listen(bob), listen(bob)
	shown := map[*ear]map[string]bool{eager: {}, asleep: {}}
	catchUp := func(l *ear) {
		last := bob.MustSay(bob.Addr(), "up to here")[0].ID
		for done := false; !done; {
			for _, e := range check.Must(l.Next(bob.Ctx))(t) {
				key := e.In + e.Post.ID.String()
				switch done = done || e.Post.ID == last; {
				case e.In == bob.Addr():
				case e.Kind == ua.Withdrawn:
					delete(shown[l], key)
				case e.Kind == ua.Posted:
					check.Equal(t, "heard twice", shown[l][key], false)
					shown[l][key] = true
				}
			}
		}
	}
	ids := []tism.ID{{}}
	for step := range steps {
		id, in := ids[random.IntN(len(ids))], names[random.IntN(len(names))]
		// Some of these are refused, as for a message that is gone, and then change nothing.
		switch random.IntN(10) {
		case 0, 1:
			ids = append(ids, idsOf(alice.MustSay([]string{"ops", bob.Addr()}[random.IntN(2)], numbered(3)...))...)
		case 2:
			ids = append(ids, bob.MustSay(in, fmt.Sprint(step))[0].ID)
		case 3, 4:
			_ = bob.Move(folders[random.IntN(len(folders))], id)
		case 5:
			bob.OK(bob.MarkRead(in, ids[random.IntN(len(ids)):]...))
		case 6:
			_ = bob.SetFlag(ua.Seen, false, id)
		case 7:
			_ = bob.Remove(id)
		case 8:
			_, _ = alice.Retract(alice.Ctx, id)
		case 9:
			_, _ = alice.Forward(alice.Ctx, id, ua.Draft{To: []string{"ops"}})
			catchUp(eager)
		}
		bob.MustSync()
	}
	check.Eventually(t, "all three agree", func() bool {
		catchUp(eager)
		catchUp(asleep)
		paged := map[string]bool{}
		for _, in := range names {
			posts := pageBack(bob.Ctx, t, bob.Agent, in)
			for _, p := range posts {
				paged[in+p.ID.String()] = true
			}
			check.Equal(t, "unread in "+in, conversation(bob, in).Unread, len(slices.DeleteFunc(posts, func(p ua.Post) bool { return !p.Unread })))
		}
		return len(paged) > 0 && maps.Equal(paged, shown[eager]) && maps.Equal(paged, shown[asleep])
	})
}

func pageBack(ctx context.Context, t *testing.T, a *ua.Agent, in string) (all []ua.Post) {
	for span := (ua.Span{Limit: 4}); ; span.Before = all[0].Point() {
		page := check.Must(a.History(ctx, in, span))(t)
		if all = append(page, all...); len(page) == 0 {
			return all
		}
	}
}
