package ta_test

import (
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// withoutKey signs an item with a key that is not its target's.
func withoutKey(item target.Item) target.Item {
	item.Entry.Signature = newSigner().Sign("entry", codec.Encode(item.Entry.Header))
	return item
}

func TestAPostTakesThePostKey(t *testing.T) {
	alice, bob, _ := pair(t)
	carol, other := join(t, bob.server, "carol"), newImpostor(t, bob.server, "c.example")
	forge := func() target.Item { return withoutKey(alice.Note(bob.Inbox, alice.now())) }
	for _, from := range []*user{alice, carol} {
		item := forge()
		call(from.client, wire.Submit, []wire.Post{bob.Inbox.Tracked(item)})
		from.await(item, wire.Failed, wire.Denied)
	}
	refused(bob.client, wire.Denied, wire.Submit, []wire.Post{bob.Inbox.Own(forge())})
	refused(bob.client, wire.Denied, wire.Restore, []target.Item{forge()})

	genuine := alice.Note(bob.Inbox, alice.now())
	answers := call(other.client, wire.Deliver, []target.Item{forge(), genuine, withoutKey(bob.Inbox.Removal(bob.now(), genuine))})
	sample.Equal(t, "a forged post", answers[0].Error.Kind, wire.Denied)
	sample.Equal(t, "the receipt beside it", answers[1].Receipt.Verify(bob.config.ServerKey, "b.example", genuine.Entry.Header), nil)
	sample.Equal(t, "a forged removal", answers[2].Error.Kind, wire.Denied)
	bob.has(genuine)

	m := alice.Write(sample.Large, alice.now())
	refused(other.client, wire.Denied, wire.Upload, wire.UploadRequest{TISM: *m.TISM})
	refused(other.client, wire.Denied, wire.Upload, wire.UploadRequest{TISM: *m.TISM, Entry: new(withoutKey(alice.Post(bob.Inbox, m, alice.now())).Entry)})
}

// falseGrants returns grants that must not let an agent list a target.
func falseGrants(t *sample.Target, agent keys.Public, now tism.Time) map[string]*target.Grant {
	later := now.Add(time.Hour)
	forged := grant(t, agent, later)
	forged.Signature = newSigner().Sign("grant", codec.Encode(forged.Permission))
	return map[string]*target.Grant{
		"forged":            forged,
		"expired":           grant(t, agent, now),
		"for another agent": grant(t, newSigner().Public(), later),
	}
}

func TestAListingTakesTheReadKey(t *testing.T) {
	alice, bob, _ := pair(t)
	board := alice.newTarget(tism.Pull)
	item := alice.post(board)
	bob.follow(board)
	for _, s := range []*tatest.Server{alice.server, bob.server} { // the home, and a cache
		peer, carol := newImpostor(t, s, "c.example"), join(t, s, "carol")
		later := peer.now().Add(time.Hour)

		peer.cannotList(board, wire.Listing{}, item)
		peer.cannotList(board, wire.Listing{Grant: grant(bob.Own, peer.key(), later)}, item)
		for _, g := range falseGrants(board, peer.key(), peer.now()) {
			peer.cannotList(board, wire.Listing{Grant: g}, item)
		}
		peer.lists(board, wire.Listing{Grant: grant(board, peer.key(), later)}, item)

		for _, g := range falseGrants(board, carol.config.ServerKey, carol.now()) {
			refused(carol.client, wire.Denied, wire.Follow, wire.FollowRequest{Home: "a.example", Grant: *g})
		}
		carol.cannotList(board, wire.Listing{}, item)
		carol.cannotList(board, wire.Listing{Through: true}, item)
		carol.has()
		carol.follow(board)
		carol.lists(board, wire.Listing{}, item)
	}
}

func TestAPeerCannotTellWhichTargetsAreFollowed(t *testing.T) {
	alice := alone(t)
	peer, absent := newImpostor(t, alice.server, "b.example"), sample.NewTarget("c.example", tism.Pull, forever)
	peer.cannotList(absent, wire.Listing{Grant: grant(alice.Own, peer.key(), tism.MaxTime)}, alice.Note(absent, alice.now()))
}

func TestAFollowEndsWithItsGrantOrThePolicy(t *testing.T) {
	alice, bob, _ := pair(t)
	board, carol := alice.newTarget(tism.Pull), join(t, alice.server, "carol")
	item := alice.post(board)
	bob.follow(board)
	carol.follow(board)
	bob.has(item)
	carol.has(item)

	bob.server.Advance(time.Hour)
	call(alice.client, wire.Enact, wire.EnactRequest{Charter: *board.Amend(func(terms *target.Terms) { terms.Listing = target.OwnerLists })})
	for _, reader := range []*user{bob, carol} {
		reader.cannotList(board, wire.Listing{}, item)
		reader.has()
	}
}

func TestAnotherUsersTargetsAreOutOfReach(t *testing.T) {
	alice := alone(t)
	mallory, item := join(t, alice.server, "mallory"), alice.post(alice.Inbox)
	// She has every secret of the inbox, as a revoked device would.
	fresh := alice.Note(alice.Inbox, alice.now())
	mallory.cannotList(alice.Inbox, wire.Listing{}, item)
	refused(mallory.client, wire.Denied, wire.Follow, wire.FollowRequest{Home: "a.example", Grant: *grant(alice.Inbox, alice.config.ServerKey, tism.MaxTime)})
	refused(mallory.client, wire.Denied, wire.Enact, wire.EnactRequest{Charter: *alice.Inbox.Amend(sample.Destroy)})
	refused(mallory.client, wire.Denied, wire.Restore, []target.Item{fresh})
	refused(mallory.client, wire.Denied, wire.Submit, []wire.Post{alice.Inbox.Own(fresh)})
	refused(mallory.client, wire.NotFound, wire.Cancel, item.Entry.ID())
	arrived := func(c *client) int { return len(call(c, wire.Arrived, sample.IDs(item))) }
	sample.Equal(t, "outcomes shown to the poster, and to another", [2]int{arrived(alice.client), arrived(mallory.client)}, [2]int{1, 0})
	refused(mallory.client, wire.NotFound, wire.Revoke, alice.key())
	viaHerOwn := call(mallory.client, wire.Fetch, wire.FetchRequest{Listing: wire.Listing{Target: mallory.Own.ID}, Entries: sample.IDs(item)})
	sample.Equal(t, "entries fetched through another target", len(viaHerOwn.Items), 0)
	mallory.has()
	alice.has(item)
}

func TestAPeerIsNoRelay(t *testing.T) {
	alice, bob, _ := pair(t)
	peer := newImpostor(t, alice.server, "c.example")
	refused(peer.client, wire.Denied, wire.Card, bob.Address)
	refused(peer.client, wire.Denied, wire.Describe, wire.Place{Target: bob.Inbox.ID, Home: "b.example"})
	sample.Equal(t, "a post for elsewhere", call(peer.client, wire.Deliver, []target.Item{alice.Note(bob.Inbox, alice.now())})[0].Error.Kind, wire.NotFound)
}

// After a restore, a colleague may have the charter of a target that is not here.
func TestOnlyItsOwnersAccountCanMakeATarget(t *testing.T) {
	alice := alone(t)
	mallory, lost := join(t, alice.server, "mallory"), sample.NewTarget("a.example", tism.Keep, forever)
	request := wire.EnactRequest{Charter: lost.Charter}
	refused(mallory.client, wire.Denied, wire.Enact, request)
	request.Claim = check.Sure(lost.Claim(alice.Address))
	refused(mallory.client, wire.Denied, wire.Enact, request)
	call(alice.client, wire.Enact, request)
}
