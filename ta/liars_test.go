package ta_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"example.org/ums/contentlist"
	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// offer has an impostor show a charter and a list of items, and wrong chunks.
func (i *impostor) offer(charter target.Charter, items ...target.Item) {
	answer(i, wire.Describe, func(context.Context, wire.Place) target.Charter { return charter })
	answer(i, wire.Meet, func(_ context.Context, visits []wire.Visit) []wire.Welcome {
		return slices.Repeat([]wire.Welcome{{Charter: &charter, List: &wire.Digest{Count: uint64(len(items))}, Asked: true}}, len(visits))
	})
	answer(i, wire.Compare, func(_ context.Context, r wire.CompareRequest) []byte {
		list := contentlist.Open(contentlist.Memory{})
		for _, id := range sample.IDs(items...) {
			check.Sure(list.Add(contentlist.ID(id)))
		}
		return check.Sure(list.Answer(r.Message))
	})
	answer(i, wire.Fetch, func(_ context.Context, r wire.FetchRequest) wire.Fetched {
		return wire.Fetched{Items: items, Covered: len(r.Entries)}
	})
	answer(i, wire.Get, func(context.Context, wire.GetRequest) []byte { return make([]byte, tism.SealedChunkSize) })
}

func TestOneHonestHomeIsEnough(t *testing.T) {
	type lie func(liar *impostor, old target.Charter, item target.Item)
	for name, tell := range map[string]lie{
		"withholds and replays": func(liar *impostor, old target.Charter, _ target.Item) { liar.offer(old) },
		"serves wrong bytes": func(liar *impostor, old target.Charter, item target.Item) {
			item.Entry.Signature[0]++
			liar.offer(old, item)
		},
		"drops the box": func(liar *impostor, old target.Charter, item target.Item) {
			item.Entry.Box, item.TISM = nil, nil
			liar.offer(old, item)
		},
		"forges a policy": func(liar *impostor, old target.Charter, _ target.Item) {
			old.Policy.Phase = target.Destroyed
			liar.offer(old)
		},
		"stalls": func(liar *impostor, old target.Charter, item target.Item) {
			liar.offer(old, item)
			answer(liar, wire.Compare, func(ctx context.Context, _ wire.CompareRequest) []byte { <-ctx.Done(); return nil })
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMesh(t, 2, never)
			owner, reader := m.users[0], m.users[1]
			board := m.shared(tism.Flood, forever)
			liar := newImpostor(t, reader.server, "liar.example")
			old := *board.Amend(func(terms *target.Terms) { terms.Home, terms.Mirrors = liar.domain, []keys.Domain{"a.example"} })
			call(owner.client, wire.Enact, wire.EnactRequest{Charter: old})
			reader.comesToKnow(board)

			m.link(0, 1).Cut()
			body := owner.Write(sample.Large, owner.now())
			item := owner.Post(board, body, owner.now())
			sample.Equal(t, "uploading", wire.SendBody(t.Context(), owner, wire.UploadRequest{TISM: *body.TISM}, body.Chunk, func(int) {}), nil)
			call(owner.client, wire.Submit, []wire.Post{board.Own(item)})
			call(owner.client, wire.Enact, wire.EnactRequest{Charter: *board.Amend(sample.Close)})
			tell(liar, old, item)
			call(liar.client, wire.Meet, []wire.Visit{{Target: board.ID, Charter: &old, List: &wire.Digest{Count: 1}}})
			m.heal()

			reader.comesToList(board, item)
			reader.comesToHave(body, true)
			check.Eventually(t, "nothing is stale", func() bool { return len(reader.feed(true).Stale) == 0 })
			reader.comesToKnow(board)
			reader.has(item)
			reader.reads(item, body)
		})
	}
}

func TestEveryReplicaChecksEveryVisitor(t *testing.T) {
	m := newMesh(t, 3, never)
	room := m.shared(tism.Flood, forever, "b.example")
	unknown := sample.NewTarget("a.example", tism.Flood, forever)
	item := m.users[0].post(room)
	for _, u := range m.users {
		u.comesToList(room, item)
		stranger := newImpostor(t, u.server, "stranger.example")
		for _, shown := range []*target.Grant{nil, grant(room, newSigner().Public(), tism.MaxTime), grant(room, stranger.key(), 1)} {
			stranger.cannotList(room, wire.Listing{Grant: shown}, item)
			welcomes := call(stranger.client, wire.Meet, []wire.Visit{{Target: room.ID, Grant: shown, List: &wire.Digest{}}, {Target: unknown.ID}})
			sample.Equal(t, "the refusal", *welcomes[0].Error, *welcomes[1].Error)
			sample.Equal(t, "something of the list is told", welcomes[0].List != nil || welcomes[0].Carriers != nil, false)
			sample.Equal(t, "it describes the target", welcomes[0].Charter != nil, u != m.users[2])
		}
		call(stranger.client, wire.Push, []wire.Fresh{{Target: room.ID, Items: []target.Item{u.Note(room, u.now())}}, {Target: unknown.ID}})
		u.has(item)
		refused(stranger.client, wire.TooLarge, wire.Meet, make([]wire.Visit, wire.MaxVisits+1))
		refused(stranger.client, wire.TooLarge, wire.Push, make([]wire.Fresh, wire.MaxItems+1))
	}
}

func TestAnOldPolicyCannotHideAHomeThatWasAwayAtFirst(t *testing.T) {
	for _, routine := range []tism.Routine{tism.Hold, tism.Keep} {
		t.Run(routine.String(), func(t *testing.T) {
			m := newMesh(t, 2, never)
			owner, reader := m.users[0], m.users[1]
			liar := newImpostor(t, reader.server, "liar.example")
			board := mesh{users: m.users[:1]}.shared(routine, forever)
			item := owner.post(board)
			liar.offer(*board.Amend(func(terms *target.Terms) { terms.Home = liar.domain }))
			call(owner.client, wire.Enact, wire.EnactRequest{Charter: *board.Amend(func(terms *target.Terms) { terms.Mirrors = []keys.Domain{"a.example"} })})

			m.link(0, 1).Cut()
			call(reader.client, wire.Follow, wire.FollowRequest{
				Home: liar.domain, Invited: board.Charter.Policy.Homes(), Grant: *grant(board, reader.config.ServerKey, tism.MaxTime),
			})
			reader.restart()
			m.heal()
			reader.comesToKnow(board)
			reader.lists(board, wire.Listing{Through: true, At: "a.example"}, item)
		})
	}
}

func TestCarriersThatStallHoldUpNoCopyFromAHome(t *testing.T) {
	const stallers, groups = 17, 4 // More pulls than go on at once.
	m := newMesh(t, 2, never)
	owner, reader := m.users[0], m.users[1]
	var floods []*sample.Target
	for range groups {
		floods = append(floods, reader.newTarget(tism.Flood))
	}
	for i := range stallers {
		staller := newImpostor(t, reader.server, keys.Domain(fmt.Sprintf("s%d.example", i)))
		answer(staller, wire.Compare, func(ctx context.Context, _ wire.CompareRequest) []byte { <-ctx.Done(); return nil })
		for _, group := range floods {
			call(staller.client, wire.Meet, []wire.Visit{{
				Target: group.ID, Grant: grant(group, staller.key(), tism.MaxTime), List: &wire.Digest{Count: 1},
				Policy: keys.Sum("policy digest", codec.Encode(group.Charter.Policy)),
			}})
		}
	}
	board := m.shared(tism.Keep, forever)
	item := owner.post(board)
	sample.Equal(t, "stale targets", len(reader.feed(true).Stale), 0)
	reader.lists(board, wire.Listing{}, item)
}
