package lists_test

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/office"
	"example.org/ums/ua/uatest"
)

const join, leave = "dev+subscribe@a.example", "dev+unsubscribe@a.example"

func TestSubscribingTakesConfirmationAndApproval(t *testing.T) {
	s := listed(t, wire.ListRules{})
	check.Is(t, "a request that may be forged", s.bring(join, office.Incoming{From: carol}, letterOf(carol, "join")), wire.Denied)
	check.OK(t, s.write(carol, join, "join"))
	check.OK(t, s.write(carol, join, "join again"))
	confirm := s.confirmation(carol)
	check.Is(t, "a holiday notice", s.write(carol, confirm, "away", "Auto-Submitted: auto-replied"), wire.Denied)
	check.Is(t, "its token for another command", s.write(carol, strings.Replace(confirm, "confirm", "unsubscribe", 1), "no"), wire.Expired)
	check.Is(t, "a post", s.write(carol, dev, "too soon"), wire.Denied)
	check.OK(t, s.write(carol, strings.ToUpper(confirm), "yes"))
	check.Equal(t, "her state", s.carol().State, wire.Unapproved)
	has(t, s.Alice, ua.Inbox, carol+" asks to subscribe to "+dev)
	s.Alice.Deliver("not yet", "dev")
	s.take(carol)

	check.Must(s.Alice.AddSubscriber(t.Context(), dev, carol))(t)
	s.Alice.Deliver("now", "dev")
	s.take(carol, welcome, "now")
}

func TestARequestExpires(t *testing.T) {
	s := listed(t, wire.ListRules{})
	before := s.Alice.Used()
	check.Must(s.Alice.AddSubscriber(t.Context(), dev, carol))(t)
	confirm := s.confirmation(carol)
	check.Equal(t, "the owner pays", s.Alice.Used() > before, true)
	s.A.Advance(wire.ConfirmWithin + time.Hour)
	check.Is(t, "a late answer", s.write(carol, confirm, "yes"), wire.Expired)
	check.Eventually(t, "the owner has paid for nothing", func() bool { return s.Alice.Used() == before })
}

func TestRequestsAreRationed(t *testing.T) {
	s := listed(t, wire.ListRules{})
	// The day of the ration must not end meanwhile.
	s.A.Advance(max(0, s.A.Now().Add(time.Hour).Truncate(24*time.Hour).Sub(s.A.Now())))
	for i := range 5 {
		address := fmt.Sprintf("vic.tim+%d@v.example", i)
		check.Must(s.Alice.AddSubscriber(t.Context(), dev, address))(t)
		check.Must(s.Alice.RemoveSubscriber(t.Context(), dev, address))(t)
	}
	check.Is(t, "a sixth to one mailbox", check.Err(s.Alice.AddSubscriber(t.Context(), dev, "VICTIM@v.example")), wire.Full)
	for i := range 100 {
		check.OK(t, s.office.Lists.Ask(t.Context(), dev, fmt.Sprintf("n%d@v.example", i)))
	}
	check.Is(t, "one more by the public", s.office.Lists.Ask(t.Context(), dev, dave), wire.Full)
	check.OK(t, check.Err(s.Alice.AddSubscriber(t.Context(), dev, carol)))
	s.A.Advance(24 * time.Hour)
	check.OK(t, s.office.Lists.Ask(t.Context(), dev, dave))
}

func TestLeaving(t *testing.T) {
	s := listed(t, wire.ListRules{}, carol, dave)
	s.Alice.Deliver("one", "dev")
	personal := regexp.MustCompile(`mailto:([^?]*)`).FindStringSubmatch(s.take(carol, "one")[0].Get("List-Unsubscribe"))[1]
	check.OK(t, s.bring(personal, office.Incoming{From: "alias@c.example"}, letterOf("alias@c.example", "unsubscribe", "Auto-Submitted: auto-replied")))
	check.Is(t, "in another's name", s.bring(leave, office.Incoming{From: dave}, letterOf(dave, "bye")), wire.Denied)
	check.OK(t, s.write(dave, leave, "bye"))
	s.Alice.Deliver("two", "dev")
	s.take(carol)
	s.subscribe(carol)
	check.Is(t, "a token of an earlier subscription", s.write(carol, personal, "again"), wire.Expired)
}

func report(action, status string) string {
	return "From: mailer-daemon@c.example\r\nContent-Type: multipart/report; boundary=b\r\n\r\n--b\r\nContent-Type: message/delivery-status\r\n\r\n" +
		"Action: " + action + "\r\nStatus: " + status + "\r\n--b\r\n\r\nAction: failed\r\n--b--\r\n"
}

func TestBouncesSuspend(t *testing.T) {
	s := listed(t, wire.ListRules{}, carol, dave)
	s.Alice.Deliver("first", "dev")
	back := s.take(carol, "first")[0].returnPath
	for _, harmless := range []string{report("delayed", "4.4.1"), report("failed", "5.7.1"), letterOf(carol, "away", "Auto-Submitted: auto-replied")} {
		check.OK(t, s.bring(back, office.Incoming{}, harmless))
	}
	check.Is(t, "a made-up return path", s.bring("dev+bounces-"+strings.Repeat("a", 29)+"@a.example", office.Incoming{}, report("failed", "5.1.1")), wire.Expired)
	check.Equal(t, "bounces", s.carol().Bounces, 0)

	check.OK(t, s.bring(back, office.Incoming{}, report("failed", "5.2.2")))
	s.refuseCarol(wire.NotFound.Errorf("550 no such user").WithStatus("5.1.1"))
	for i, want := range []wire.SubscriberState{wire.Subscribed, wire.Suspended} {
		s.Alice.Deliver(fmt.Sprint("bounces ", i), "dev")
		s.settle()
		check.Equal(t, "her state", s.carol().State, want)
	}
	check.Equal(t, "the last status", s.carol().Status, "5.1.1")
	has(t, s.Alice, ua.Inbox, carol+" is suspended from "+dev)
	s.refuseCarol(nil)
	s.Alice.Deliver("missed", "dev")
	s.subscribe(carol)
	s.take(dave, "first", "bounces 0", "bounces 1", "missed")
}

func TestModeration(t *testing.T) {
	s := listed(t, wire.ListRules{Moderated: true, HoldStrangers: true}, carol)
	long := letterOf(carol, "long") + strings.Repeat("More.\r\n", 45_000)
	for range 2 {
		check.OK(t, s.bring(dev, office.Incoming{From: carol, Vouched: true}, long))
	}
	check.OK(t, s.write(dave, dev, "strange"))
	check.OK(t, s.bring(dev, office.Incoming{From: carol}, letterOf(carol, "unvouched")))
	check.OK(t, s.bring(dev, office.Incoming{From: carol, Vouched: true, Junk: true}, letterOf(carol, "junk")))
	has(t, s.Alice, ua.Inbox, "Mail to "+dev+" waits for you")
	s.take(carol)
	check.Must(s.Alice.Rotate(t.Context(), "dev"))(t)

	want := map[string]wire.Doubt{"long": wire.Moderated, "strange": wire.Stranger, "unvouched": wire.Suspect, "junk": wire.Suspect}
	held := check.Must(s.Alice.HeldMail(t.Context(), dev))(t)
	check.Equal(t, "held messages", len(held), len(want))
	for _, h := range held {
		switch check.Equal(t, h.Subject, h.Why, want[h.Subject]); h.Subject {
		case "long":
			check.Equal(t, "it reads whole", string(check.Must(io.ReadAll(s.Alice.ReadHeld(t.Context(), h)))(t)) == long, true)
			check.OK(t, s.Alice.Moderate(t.Context(), h, true))
			check.Is(t, "approving twice", s.Alice.Moderate(t.Context(), h, true), wire.NotFound)
		case "strange":
			check.OK(t, s.Alice.Moderate(t.Context(), h, false))
		}
	}
	has(t, s.Bob, "dev", "long")
	s.take(carol, "long")
	s.take(dave)
	check.Equal(t, "still held", len(check.Must(s.Alice.HeldMail(t.Context(), dev))(t)), 2)
	s.A.Advance(wire.DecideWithin + 2*time.Hour)
	check.Eventually(t, "the rest lapses", func() bool { return tatest.Operate(s.A, wire.Lists, "")[0].Held == 0 })
}

func TestAListHasNobodysAddress(t *testing.T) {
	s := newStage(t)
	ctx, erin := t.Context(), uatest.Join(t, s.A, s.A.AddUser("erin"))
	tatest.Operate(s.A, wire.AddDomain, "a2.example")
	tatest.Operate(s.A, wire.Share, wire.Shared{Alias: wire.Alias{Name: "sales"}, Members: []keys.Name{"erin"}})
	for address, want := range map[keys.Address]error{
		"erin@a2.example": wire.Exists, "sales@a.example": wire.Exists, "postmaster@a.example": wire.Exists, "admin@a.example": wire.Exists,
		"dev@b.example": wire.Denied, keys.Address(strings.Repeat("x", 25) + "@a.example"): wire.Invalid,
	} {
		check.Is(t, string(address), check.Err(s.Alice.OpenList(ctx, "dev", address, wire.ListRules{})), want)
	}
	check.Equal(t, "the list after refusals", check.Must(s.Alice.Target(ctx, "dev"))(t).MailingList, "")
	check.Is(t, "by a member", check.Err(s.Bob.OpenList(ctx, "dev", "dev@b.example", wire.ListRules{})), target.ErrNotOwner)

	const taken = "dev@a2.example"
	check.Must(s.Alice.OpenList(ctx, "dev", taken, wire.ListRules{}))(t)
	check.Must(erin.NewTarget(target.Group, "dev", ua.TargetOptions{}))(t)
	check.Is(t, "another's list there", check.Err(erin.OpenList(ctx, "dev", taken, wire.ListRules{})), wire.Exists)
	check.Is(t, "another's subscribers", check.Err(erin.Subscribers(ctx, taken)), wire.NotFound)
	check.Is(t, "adding to another's", check.Err(erin.AddSubscriber(ctx, taken, carol)), wire.NotFound)
	check.Is(t, "a user of that name", check.Err(wire.AddUser.Call(ctx, s.A, wire.AddUserRequest{Name: "dev"})), wire.Exists)
	check.Is(t, "a shared address", check.Err(wire.Share.Call(ctx, s.A, wire.Shared{Alias: wire.Alias{Name: "dev"}, Members: []keys.Name{"erin"}})), wire.Exists)
	check.Is(t, "removing its domain", check.Err(wire.RemoveDomain.Call(ctx, s.A, "a2.example")), wire.Exists)
	check.Is(t, "leaving bodies with posters", check.Err(s.Alice.SetTarget("dev", target.Change{Strategy: tism.Pull})), wire.Invalid)
	for _, odd := range []string{"a@c.example\r\nBcc: b@c.example", "Carol <carol@c.example>", "a%b@c.example", "carol"} {
		check.Is(t, odd, check.Err(s.Alice.AddSubscriber(ctx, taken, odd)), wire.Invalid)
	}
}

func TestHeldMailIsCapped(t *testing.T) {
	s := listed(t, wire.ListRules{Moderated: true, HoldStrangers: true}, carol)
	for _, from := range []string{dave, carol} { // Strangers leave half for subscribers.
		for i := range 100 {
			check.OK(t, s.write(from, dev, fmt.Sprint("number ", i)))
		}
		check.Is(t, "one more from "+from, s.write(from, dev, "one more"), wire.Full)
	}
	held := check.Must(s.Alice.HeldMail(t.Context(), dev))(t)
	check.Equal(t, "held messages", len(held), 200)
	check.OK(t, s.Alice.Moderate(t.Context(), held[0], false))
	check.OK(t, s.write(carol, dev, "one more"))
}
