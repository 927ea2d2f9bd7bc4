package ta_test

import (
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func TestAPostersServerLetsGoOfABodyThatIsGone(t *testing.T) {
	for name, end := range map[string]func(owner, poster *user, forum *sample.Target, item target.Item){
		"retracted": func(_, poster *user, forum *sample.Target, item target.Item) {
			poster.delivered(poster.submitAt(check.Sure(forum.Retract(item.Entry.Header, poster.Speaker)), forum.Charter.Policy.Home))
		},
		"removed": func(owner, _ *user, forum *sample.Target, item target.Item) {
			call(owner.client, wire.Submit, []wire.Post{forum.Own(forum.Removal(owner.now(), item))})
		},
		"barred": func(owner, _ *user, forum *sample.Target, item target.Item) {
			bar := check.Sure(forum.Bar(item.Entry.Pointer.TISM, sample.IDs(owner.Note(forum, owner.now())), owner.now()))
			call(owner.client, wire.Submit, []wire.Post{forum.Own(bar[0])})
		},
		"destroyed": func(owner, _ *user, forum *sample.Target, _ target.Item) { owner.amend(forum, sample.Destroy) },
	} {
		t.Run(name, func(t *testing.T) {
			owner, poster, _ := pair(t)
			forum := sample.NewTarget(owner.domain(), tism.Pull, target.Lifetime{Retractable: true})
			other := owner.newTarget(tism.Pull)
			call(owner.client, wire.Enact, wire.EnactRequest{Charter: forum.Charter, Claim: check.Sure(forum.Claim(owner.Address))})
			item, m := poster.sendLarge(forum, sample.Large)
			spared, kept := poster.sendLarge(other, sample.Large)
			poster.delivered(item)
			poster.delivered(spared)
			sample.Equal(t, "in custody", hasBody(poster.server, m), true)

			end(owner, poster, forum, item)
			check.Eventually(t, "the body is gone", func() bool {
				poster.server.Advance(time.Minute)
				return !hasBody(poster.server, m)
			})
			sample.Equal(t, "another body", hasBody(poster.server, kept), true)
		})
	}
}

func TestAFinalListReachesTheMirrors(t *testing.T) {
	alice, bob, _ := pair(t)
	room := alice.newTarget(tism.Keep)
	alice.amend(room, homedAt(2, alice, bob))
	kept, late := bob.delivered(bob.send(room)), bob.delivered(bob.send(room))
	final := sample.IDs(kept)
	charter := room.Amend(func(terms *target.Terms) { terms.Phase, terms.Final = target.Closed, target.FinalHash(final) })
	call(alice.client, wire.Enact, wire.EnactRequest{Charter: *charter, Final: final})
	for _, home := range []*user{alice, bob} {
		check.Eventually(t, "the late post is dropped", func() bool { return home.stored(late) == nil })
		sample.Equal(t, "the other is there", home.stored(kept) != nil, true)
	}
}
