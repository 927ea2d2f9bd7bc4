package ta_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"example.org/ums/internal/bodies"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
	"example.org/ums/target"
	"example.org/ums/tism"
)

var forever target.Lifetime

// user is one device of a person.
type user struct {
	*client
	*sample.Person
}

// pair starts two servers that have each other's links, with a user at each.
func pair(t *testing.T) (alice, bob *user, peering tatest.Peering) {
	t.Parallel()
	a, b := tatest.Start(t, "a.example"), tatest.Start(t, "b.example")
	return join(t, a, "alice"), join(t, b, "bob"), tatest.Connect(a, b)
}

// alone starts a server with one user.
func alone(t *testing.T) *user {
	t.Parallel()
	return join(t, tatest.Start(t, "a.example"), "alice")
}

func join(t *testing.T, s *tatest.Server, name keys.Name) *user {
	t.Helper()
	return redeem(t, s, s.AddUser(name))
}

func redeem(t *testing.T, s *tatest.Server, invitation wire.JoinLink) *user {
	t.Helper()
	guest, person := newGuest(t, s), sample.NewPerson(invitation.Address())
	call(guest, wire.Join, wire.JoinRequest{Token: invitation.Token(), Device: "laptop", Founding: person.Founding})
	return &user{guest.in(link.Device), person}
}

// ticket returns the request by which a further device can join.
func (u *user) ticket(sendOnly bool) wire.JoinRequest {
	u.t.Helper()
	token := wire.Token(keys.NewSecret())
	call(u.client, wire.Ticket, wire.TicketRequest{TokenHash: token.Hash(), Parcel: []byte("parcel"), SendOnly: sendOnly})
	return wire.JoinRequest{Token: token, Device: "laptop"}
}

func (u *user) addDevice(sendOnly bool) *user {
	u.t.Helper()
	guest := newGuest(u.t, u.server)
	call(guest, wire.Join, u.ticket(sendOnly))
	return &user{guest.in(link.Device), u.Person}
}

func (u *user) newTarget(routine tism.Routine) *sample.Target {
	u.t.Helper()
	t := sample.NewTarget(u.Address.Domain(), routine, forever)
	call(u.client, wire.Enact, wire.EnactRequest{Charter: t.Charter, Claim: check.Sure(t.Claim(u.Address))})
	return t
}

// send submits a small message, and returns its item.
func (u *user) send(to *sample.Target) target.Item {
	u.t.Helper()
	item := u.Note(to, u.now())
	call(u.client, wire.Submit, []wire.Post{to.Tracked(item)})
	return item
}

// sendLarge uploads and submits a message with a body of some size.
func (u *user) sendLarge(to *sample.Target, size int) (target.Item, sample.Message) {
	u.t.Helper()
	m := u.Write(size, u.now())
	item := u.Post(to, m, u.now())
	sample.Equal(u.t, "uploading", wire.SendBody(u.t.Context(), u, wire.UploadRequest{TISM: *m.TISM}, m.Chunk, func(int) {}), nil)
	call(u.client, wire.Submit, []wire.Post{to.Tracked(item)})
	return item, m
}

// post is send, and waits for the receipt.
func (u *user) post(to *sample.Target) target.Item {
	u.t.Helper()
	item := u.send(to)
	u.await(item, wire.Delivered, "")
	return item
}

// feed returns the first page of the feed, which is all of it in these tests.
func (u *user) feed(refresh bool) wire.Feed {
	u.t.Helper()
	return call(u.client, wire.Sync, wire.SyncRequest{Refresh: refresh})
}

// has checks that the feed has exactly these items, each once.
func (u *user) has(want ...target.Item) {
	u.t.Helper()
	var ids []target.EntryID
	for _, event := range u.feed(false).Events {
		if event.Item != nil {
			ids = append(ids, event.Item.Entry.ID())
		}
	}
	sample.SameIDs(u.t, "the feed of "+string(u.Address), ids, want...)
}

// await waits until a post has a status, with a reason of some kind or none.
func (u *user) await(item target.Item, status wire.Status, why wire.Kind) (found wire.Outcome) {
	u.t.Helper()
	check.Eventually(u.t, fmt.Sprintf("the post is %s (%s)", status, why), func() bool {
		for _, event := range u.feed(false).Events {
			if event.Outcome != nil && event.Outcome.Entry == item.Entry.ID() {
				found = *event.Outcome
			}
		}
		reached := found.Status == status && (found.Reason == nil && why == "" || found.Reason != nil && found.Reason.Kind == why)
		if !reached && found.Status.Settled() {
			u.t.Fatalf("the post is %s (%v), want %s (%s)", found.Status, found.Reason, status, why)
		}
		return reached
	})
	return found
}

func grant(t *sample.Target, agent keys.Public, expires tism.Time) *target.Grant {
	return new(check.Sure(t.Grant(agent, expires)))
}

// follow follows a target for an hour, and waits for its first refresh.
func (u *user) follow(t *sample.Target) (feed wire.Feed) {
	u.t.Helper()
	call(u.client, wire.Follow, wire.FollowRequest{Home: t.Charter.Policy.Home, Grant: *grant(t, u.config.ServerKey, u.now().Add(time.Hour))})
	check.Eventually(u.t, "the home has been asked", func() bool {
		feed = u.feed(true)
		return len(feed.Stale) == 0
	})
	return feed
}

// reads checks that the user can fetch every chunk of a body.
func (u *user) reads(item target.Item, m sample.Message) {
	u.t.Helper()
	for index, want := range m.Sealed {
		got := call(u.client, wire.Get, wire.GetRequest{TISM: m.ID(), Index: index, Target: item.Entry.Target, Home: item.Entry.Pointer.Home})
		sample.Equal(u.t, "the chunk is the one sent", bytes.Equal(got, want), true)
	}
}

func hasBody(s *tatest.Server, m sample.Message) bool {
	return bodies.Dir(filepath.Join(s.Config.Dir, "bodies")).Has(m.ID())
}
