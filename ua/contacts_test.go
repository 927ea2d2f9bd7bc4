package ua_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/discover/discovertest"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// strangers is a world whose servers know each other only through DNS.
func strangers(t *testing.T) *world {
	t.Parallel()
	internet := discovertest.Start(t)
	start := func(domain keys.Domain) *tatest.Server {
		s := tatest.Start(t, domain, func(c *ta.Config) { c.Discover, c.Discovery = true, internet.Config() })
		internet.Publish(domain, s.Agent().Web())
		return s
	}
	w := &world{a: start("a.example"), b: start("b.example")}
	w.alice, w.bob = join(t, w.a, w.a.AddUser("alice")), join(t, w.b, w.b.AddUser("bob"))
	return w
}

func TestStrangersLandInRequestsUntilAccepted(t *testing.T) {
	w := strangers(t)
	phone, colleague := w.bob.another(), join(t, w.b, w.b.AddUser("carol"))
	first := w.alice.send("One", w.bob.address())
	w.alice.send("Two", w.bob.address())
	colleague.send("Lunch", w.bob.address())
	w.bob.has(ua.Requests, "One", "Two")
	w.bob.has(ua.Inbox, "Lunch")
	equal(t, "trust", w.bob.message(first).Trust, ua.Verified)

	w.bob.ok(w.bob.Move("Friends", first))
	w.bob.sync()
	w.alice.send("Three", w.bob.address())
	for _, bob := range []*device{phone, w.bob, w.bob.recovered()} {
		bob.has(ua.Requests)
		bob.has("FRIENDS", "One")
		bob.has(ua.Inbox, "Two", "Lunch", "Three")
		bob.has(ua.All, "One", "Two", "Lunch", "Three")
		equal(t, "contact", must(bob.Contacts())(t)[0], ua.Contact{Address: w.alice.Address(), Standing: ua.Accepted, Root: w.alice.Root()})
	}
	w.alice.has(ua.All) // Being accepted is no message.
}

func TestWritingToSomeoneAcceptsThem(t *testing.T) {
	w := strangers(t)
	id := w.alice.send("Question", w.bob.address())
	w.bob.has(ua.Requests, "Question")
	w.bob.delivered(w.bob.Reply(w.bob.ctx, id, ua.Draft{}))
	w.bob.has(ua.Inbox, "Question")
	w.alice.has(ua.Inbox, "Re: Question")
}

func TestDiscardingARequestAcceptsNobody(t *testing.T) {
	w := strangers(t)
	id := w.alice.send("Offer", w.bob.address())
	w.bob.sync()
	w.bob.ok(w.bob.Move("Junk", id))
	w.alice.send("Another offer", w.bob.address())
	w.bob.has(ua.Requests, "Another offer")
}

func TestStrangersCannotCrowdOutContacts(t *testing.T) {
	w := strangers(t)
	carol := join(t, w.b, tatest.Operate(w.b, wire.AddUser, wire.AddUserRequest{Name: "carol", Quota: 2 << 20}))
	pest := join(t, w.a, w.a.AddUser("pest"))
	id := w.alice.send("Hello", carol.address())
	carol.sync()
	carol.ok(carol.Move(ua.Inbox, id))
	before := w.alice.used()
	carol.sync()
	tatest.Eventually(t, "alice is welcomed", func() bool { return w.alice.used() != before })

	send := func(d *device) (ua.Outgoing, error) {
		return d.SendRaw(d.ctx, []string{carol.address()}, bytes.NewReader(noise(900<<10)))
	}
	pest.delivered(send(pest))
	pest.outboxShows(must(send(pest))(t).ID, wire.Queued, wire.Full)
	w.alice.delivered(send(w.alice))
}

func TestBlocking(t *testing.T) {
	w := newWorld(t)
	w.bob.send("Hello", w.alice.address())
	w.alice.send("Before", w.bob.address())
	w.bob.sync()
	w.bob.ok(w.bob.Block(w.alice.Address()))
	w.bob.sync()

	equal(t, "her own mailbox", errors.Is(w.alice.await(w.alice.start("Bounced", w.bob.address()), nil).Err(), wire.Closed), true)
	w.alice.send("Persistent", w.bob.address())
	for _, bob := range []*device{w.bob, w.bob.recovered()} {
		bob.has(ua.All, "Before")
		bob.has(ua.Refused, "Persistent")
	}
	if _, err := w.bob.Send(w.bob.ctx, ua.Draft{To: []string{w.alice.address()}}); err == nil || !strings.Contains(err.Error(), "you have blocked") {
		t.Errorf("writing to someone blocked gave %v", err)
	}

	w.bob.ok(w.bob.AddContact(w.bob.ctx, w.alice.Address()))
	w.bob.sync()
	w.alice.send("After", w.bob.address())
	w.bob.has(ua.Inbox, "Before", "After")
}

func TestTwoDevicesGiveAContactTheSameMailbox(t *testing.T) {
	w := newWorld(t)
	phone := w.bob.another()
	w.bob.ok(w.bob.AddContact(w.bob.ctx, w.alice.Address()))
	phone.ok(phone.AddContact(phone.ctx, w.alice.Address()))
	before := tatest.Operate(w.b, wire.Report, wire.Nothing{}).Targets
	w.bob.sync()
	phone.sync()
	equal(t, "new targets", tatest.Operate(w.b, wire.Report, wire.Nothing{}).Targets-before, 1)
}

func TestABlockClosesAMailboxThatItsDeviceHadNotSeen(t *testing.T) {
	w := newWorld(t)
	phone := w.bob.another()
	w.bob.send("Hello", w.alice.address())
	phone.ok(phone.Block(w.alice.Address()))
	phone.sync()
	equal(t, "closed", errors.Is(w.alice.await(w.alice.start("Still", w.bob.address()), nil).Err(), wire.Closed), true)
	if _, err := w.bob.Send(w.bob.ctx, ua.Draft{To: []string{w.alice.address()}}); err == nil {
		t.Error("another device wrote to her without hearing of the block")
	}
}

func TestAcceptingOnADeviceThatIsBehindReopensNoMailbox(t *testing.T) {
	w := newWorld(t)
	phone := w.bob.another()
	w.bob.send("Hello", w.alice.address())
	w.bob.ok(w.bob.Block(w.alice.Address()))
	w.bob.sync()
	phone.ok(phone.AddContact(phone.ctx, w.alice.Address()))
	phone.sync()
	w.bob.send("Write to me", w.alice.address())
	w.alice.send("Answer", w.bob.address())
	phone.has(ua.Inbox, "Answer")
}

func TestTheAuthorsOwnPostBeatsAStrangersCopyOfIt(t *testing.T) {
	w := strangers(t)
	mallory := join(t, w.a, w.a.AddUser("mallory"))
	w.bob.send("Hello", w.alice.address())
	id := w.alice.send("Contract", mallory.address())
	for _, poster := range []*device{mallory, w.alice} {
		poster.sync()
		poster.delivered(poster.Forward(poster.ctx, id, ua.Draft{To: []string{w.bob.address()}}))
		w.bob.sync()
	}
	w.bob.ok(w.bob.Block(mallory.Address()))
	w.bob.sync()
	for _, bob := range []*device{w.bob, w.bob.recovered()} {
		bob.has(ua.Inbox, "Contract")
		equal(t, "a reply goes to", must(bob.Reply(bob.ctx, id, ua.Draft{}))(t).Deliveries[0].To, w.alice.address())
	}
}

func TestANewDeviceMovesNothing(t *testing.T) {
	w := strangers(t)
	moved := w.alice.send("Moved", w.bob.address())
	w.alice.delivered(w.alice.Forward(w.alice.ctx, moved, ua.Draft{To: []string{w.bob.address()}}))
	w.alice.send("Waiting", w.bob.address())
	w.bob.sync()
	w.bob.ok(w.bob.Move(ua.Refused, moved))
	w.bob.sync()
	w.b.Trust(w.a) // From now on her mail would reach the inbox.
	for _, bob := range []*device{w.bob.recovered(), w.bob} {
		bob.has(ua.Refused, "Moved")
		bob.has(ua.Requests, "Waiting")
	}
}

func TestBlockingAStrangerHidesNobodyElsesMail(t *testing.T) {
	w := strangers(t)
	carol := join(t, w.b, w.b.AddUser("carol"))
	id := carol.send("Minutes", w.alice.address())
	w.alice.sync()
	w.alice.delivered(w.alice.Forward(w.alice.ctx, id, ua.Draft{To: []string{w.bob.address()}}))
	w.bob.sync()
	w.bob.ok(w.bob.Block(w.alice.Address()))
	w.bob.has(ua.Refused, "Minutes")
	carol.delivered(carol.Forward(carol.ctx, id, ua.Draft{To: []string{w.bob.address()}}))
	w.bob.has(ua.Inbox, "Minutes")
}

func TestAFurtherPostUndoesNoMove(t *testing.T) {
	w := newWorld(t)
	id := w.alice.send("Twice", w.bob.address())
	phone := w.bob.another()
	phone.ok(phone.Move("archive", id))
	w.alice.delivered(w.alice.Forward(w.alice.ctx, id, ua.Draft{To: []string{w.bob.address()}}))
	w.bob.sync()
	phone.has("archive", "Twice")
	w.bob.has("archive", "Twice")
}
