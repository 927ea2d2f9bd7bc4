package people_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestStrangersLandInRequestsUntilAccepted(t *testing.T) {
	w := uatest.NewStrangers(t)
	phone, colleague := w.Bob.Another(), uatest.Join(t, w.B, w.B.AddUser("carol"))
	first := w.Alice.Deliver("One", w.Bob.Addr())
	w.Alice.Deliver("Two", w.Bob.Addr())
	colleague.Deliver("Lunch", w.Bob.Addr())
	w.Bob.Has(ua.Requests, "One", "Two")
	w.Bob.Has(ua.Inbox, "Lunch")
	check.Equal(t, "trust", w.Bob.MustMessage(first).Trust, ua.Verified)

	w.Bob.OK(w.Bob.Move("Friends", first))
	w.Bob.MustSync()
	w.Alice.Deliver("Three", w.Bob.Addr())
	for _, bob := range []*uatest.Device{phone, w.Bob, w.Bob.Recovered()} {
		bob.Has(ua.Requests)
		bob.Has("FRIENDS", "One")
		bob.Has(ua.Inbox, "Two", "Lunch", "Three")
		bob.Has(ua.All, "One", "Two", "Lunch", "Three")
		check.Equal(t, "contact", check.Must(bob.Contacts())(t)[0], ua.Contact{Address: w.Alice.Address(), Standing: ua.Accepted, Root: w.Alice.Root(), SealedOnly: true})
	}
	w.Alice.Has(ua.All) // Being accepted is no message.
}

func TestWritingToSomeoneAcceptsThem(t *testing.T) {
	w := uatest.NewStrangers(t)
	id := w.Alice.Deliver("Question", w.Bob.Addr())
	w.Bob.Has(ua.Requests, "Question")
	w.Bob.Delivered(w.Bob.Reply(w.Bob.Ctx, id, ua.Draft{}))
	w.Bob.Has(ua.Inbox, "Question")
	w.Alice.Has(ua.Inbox, "Re: Question")
}

func TestDiscardingARequestAcceptsNobody(t *testing.T) {
	w := uatest.NewStrangers(t)
	id := w.Alice.Deliver("Offer", w.Bob.Addr())
	w.Bob.MustSync()
	w.Bob.OK(w.Bob.Move("Junk", id))
	w.Alice.Deliver("Another offer", w.Bob.Addr())
	w.Bob.Has(ua.Requests, "Another offer")
}

func TestStrangersCannotCrowdOutContacts(t *testing.T) {
	w := uatest.NewStrangers(t)
	carol := uatest.Join(t, w.B, tatest.Operate(w.B, wire.AddUser, wire.AddUserRequest{Name: "carol", Quota: 2 << 20}))
	pest := uatest.Join(t, w.A, w.A.AddUser("pest"))
	id := w.Alice.Deliver("Hello", carol.Addr())
	carol.MustSync()
	carol.OK(carol.Move(ua.Inbox, id))
	before := w.Alice.Used()
	carol.MustSync()
	check.Eventually(t, "alice is welcomed", func() bool { return w.Alice.Used() != before })

	send := func(d *uatest.Device) (ua.Outgoing, error) {
		return d.SendRaw(d.Ctx, []string{carol.Addr()}, bytes.NewReader(uatest.Noise(900<<10)))
	}
	pest.Delivered(send(pest))
	pest.OutboxShows(check.Must(send(pest))(t).ID, wire.Queued, wire.Full)
	w.Alice.Delivered(send(w.Alice))
}

func TestBlocking(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Bob.Deliver("Hello", w.Alice.Addr())
	w.Alice.Deliver("Before", w.Bob.Addr())
	w.Bob.MustSync()
	w.Bob.OK(w.Bob.Block(w.Alice.Address()))
	w.Bob.MustSync()

	check.Equal(t, "her own mailbox", errors.Is(w.Alice.MustAwait(w.Alice.Start("Bounced", w.Bob.Addr()), nil).Err(), wire.Closed), true)
	w.Alice.Deliver("Persistent", w.Bob.Addr())
	for _, bob := range []*uatest.Device{w.Bob, w.Bob.Recovered()} {
		bob.Has(ua.All, "Before")
		bob.Has(ua.Refused, "Persistent")
	}
	if _, err := w.Bob.Send(w.Bob.Ctx, ua.Draft{To: []string{w.Alice.Addr()}}); err == nil || !strings.Contains(err.Error(), "you have blocked") {
		t.Errorf("writing to someone blocked gave %v", err)
	}

	w.Bob.OK(w.Bob.AddContact(w.Bob.Ctx, w.Alice.Address()))
	w.Bob.MustSync()
	w.Alice.Deliver("After", w.Bob.Addr())
	w.Bob.Has(ua.Inbox, "Before", "After")
}

func TestTwoDevicesGiveAContactTheSameMailbox(t *testing.T) {
	w := uatest.NewWorld(t)
	phone := w.Bob.Another()
	w.Bob.OK(w.Bob.AddContact(w.Bob.Ctx, w.Alice.Address()))
	phone.OK(phone.AddContact(phone.Ctx, w.Alice.Address()))
	before := tatest.Operate(w.B, wire.Report, wire.Nothing{}).Targets
	w.Bob.MustSync()
	phone.MustSync()
	check.Equal(t, "new targets", tatest.Operate(w.B, wire.Report, wire.Nothing{}).Targets-before, 1)
}

func TestABlockClosesAMailboxThatItsDeviceHadNotSeen(t *testing.T) {
	w := uatest.NewWorld(t)
	phone := w.Bob.Another()
	w.Bob.Deliver("Hello", w.Alice.Addr())
	phone.OK(phone.Block(w.Alice.Address()))
	phone.MustSync()
	check.Equal(t, "closed", errors.Is(w.Alice.MustAwait(w.Alice.Start("Still", w.Bob.Addr()), nil).Err(), wire.Closed), true)
	if _, err := w.Bob.Send(w.Bob.Ctx, ua.Draft{To: []string{w.Alice.Addr()}}); err == nil {
		t.Error("another device wrote to her without hearing of the block")
	}
}

func TestAcceptingOnADeviceThatIsBehindReopensNoMailbox(t *testing.T) {
	w := uatest.NewWorld(t)
	phone := w.Bob.Another()
	w.Bob.Deliver("Hello", w.Alice.Addr())
	w.Bob.OK(w.Bob.Block(w.Alice.Address()))
	w.Bob.MustSync()
	phone.OK(phone.AddContact(phone.Ctx, w.Alice.Address()))
	phone.MustSync()
	w.Bob.Deliver("Write to me", w.Alice.Addr())
	w.Alice.Deliver("Answer", w.Bob.Addr())
	phone.Has(ua.Inbox, "Answer")
}

func TestTheAuthorsOwnPostBeatsAStrangersCopyOfIt(t *testing.T) {
	w := uatest.NewStrangers(t)
	mallory := uatest.Join(t, w.A, w.A.AddUser("mallory"))
	w.Bob.Deliver("Hello", w.Alice.Addr())
	id := w.Alice.Deliver("Contract", mallory.Addr())
	for _, poster := range []*uatest.Device{mallory, w.Alice} {
		poster.MustSync()
		poster.Delivered(poster.Forward(poster.Ctx, id, ua.Draft{To: []string{w.Bob.Addr()}}))
		w.Bob.MustSync()
	}
	w.Bob.OK(w.Bob.Block(mallory.Address()))
	w.Bob.MustSync()
	for _, bob := range []*uatest.Device{w.Bob, w.Bob.Recovered()} {
		bob.Has(ua.Inbox, "Contract")
		check.Equal(t, "a reply goes to", check.Must(bob.Reply(bob.Ctx, id, ua.Draft{}))(t).Deliveries[0].To, w.Alice.Addr())
	}
}

func TestANewDeviceMovesNothing(t *testing.T) {
	w := uatest.NewStrangers(t)
	moved := w.Alice.Deliver("Moved", w.Bob.Addr())
	w.Alice.Delivered(w.Alice.Forward(w.Alice.Ctx, moved, ua.Draft{To: []string{w.Bob.Addr()}}))
	w.Alice.Deliver("Waiting", w.Bob.Addr())
	w.Bob.MustSync()
	w.Bob.OK(w.Bob.Move(ua.Refused, moved))
	w.Bob.MustSync()
	w.B.Trust(w.A) // From now on her mail would reach the inbox.
	for _, bob := range []*uatest.Device{w.Bob.Recovered(), w.Bob} {
		bob.Has(ua.Refused, "Moved")
		bob.Has(ua.Requests, "Waiting")
	}
}

func TestBlockingAStrangerHidesNobodyElsesMail(t *testing.T) {
	w := uatest.NewStrangers(t)
	carol := uatest.Join(t, w.B, w.B.AddUser("carol"))
	id := carol.Deliver("Minutes", w.Alice.Addr())
	w.Alice.MustSync()
	w.Alice.Delivered(w.Alice.Forward(w.Alice.Ctx, id, ua.Draft{To: []string{w.Bob.Addr()}}))
	w.Bob.MustSync()
	w.Bob.OK(w.Bob.Block(w.Alice.Address()))
	w.Bob.Has(ua.Refused, "Minutes")
	carol.Delivered(carol.Forward(carol.Ctx, id, ua.Draft{To: []string{w.Bob.Addr()}}))
	w.Bob.Has(ua.Inbox, "Minutes")
}

func TestAFurtherPostUndoesNoMove(t *testing.T) {
	w := uatest.NewWorld(t)
	id := w.Alice.Deliver("Twice", w.Bob.Addr())
	phone := w.Bob.Another()
	phone.OK(phone.Move("archive", id))
	w.Alice.Delivered(w.Alice.Forward(w.Alice.Ctx, id, ua.Draft{To: []string{w.Bob.Addr()}}))
	w.Bob.MustSync()
	phone.Has("archive", "Twice")
	w.Bob.Has("archive", "Twice")
}
