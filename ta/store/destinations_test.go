package store_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store/outbound"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

var gateway = sample.NewTarget(here, tism.Keep, forever)

// queueMail has the user queue one message for some recipients at a domain.
func (u *user) queueMail(domain keys.Domain, m sample.Message, recipients int) (items []target.Item) {
	var posts []wire.Post
	for range recipients {
		items = append(items, u.Post(gateway, m, u.rig.now()))
		posts = append(posts, wire.Post{Item: items[len(items)-1], Home: domain, Memo: []byte("memo"), Internet: true})
	}
	do(u.rig, u.submit(posts...))
	return items
}

func (r *rig) dueMail(domain keys.Domain) outbound.DueMail {
	return check.Sure(outbound.DueMailFor(r.Store, domain, func(target.EntryID) bool { return false }))
}

func (r *rig) relayed(result error, items ...target.Item) {
	command := outbound.Conclude{Internet: true}
	for _, item := range items {
		command.Attempts = append(command.Attempts, tables.Attempt{Entry: item.Entry.ID(), Verdict: tables.Verdict{Refusal: result}})
	}
	do(r, command)
}

func TestInternetMailWaitsApart(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", roomy)
	m := alice.Write(sample.Small, r.now())
	sealed, _ := alice.queueOne()
	far, near := alice.queueMail(elsewhere, m, 1), alice.queueMail(here, m, 1)
	sample.Equal(t, "queues", fmt.Sprint(check.Sure(outbound.Destinations(r.Store))), "[elsewhere.example elsewhere.example by SMTP here.example by SMTP]")
	r.try(far[0], tables.Verdict{})
	r.relayed(nil, sealed)
	sample.SameIDs(t, "due for the agent", sample.IDs(r.due().Items...), sealed)
	sample.SameIDs(t, "due for the internet", sample.IDs(r.dueMail(elsewhere).Items...), far...)
	sample.SameIDs(t, "due for the old server", sample.IDs(r.dueMail(here).Items...), near...)
}

func TestDueMailIsOneSendersOneMessage(t *testing.T) {
	r := newRig(t)
	alice, bob := r.join("alice", roomy), r.join("bob", roomy)
	m := alice.Write(sample.Small, r.now())
	alice.queueMail(elsewhere, m, outbound.MailRecipients+2)
	r.pass(time.Second)
	bob.queueMail(elsewhere, m, 3)
	r.pass(time.Second)
	alice.queueMail(elsewhere, alice.Write(sample.Small, r.now()), 1)
	for _, want := range []string{"alice 100", "alice 2", "bob 3", "alice 1", " 0"} {
		due := r.dueMail(elsewhere)
		sample.Equal(t, "due", fmt.Sprintf("%s %d", due.From, len(due.Items)), want)
		r.relayed(nil, due.Items...)
	}
}

func TestInternetMailIsTriedAsMailIs(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", roomy)
	item := alice.queueMail(elsewhere, alice.Write(sample.Small, r.now()), 1)[0]
	began, later := r.now(), wire.Unavailable.Errorf("451 come back later").WithStatus("4.7.1")
	for _, step := range []struct{ age, wait time.Duration }{
		{0, time.Minute}, {time.Hour, 15 * time.Minute}, {day, time.Hour}, {tables.GiveUp - time.Hour, time.Hour},
	} {
		r.clock.Store(int64(began.Add(step.age)))
		sample.SameIDs(t, "due", sample.IDs(r.dueMail(elsewhere).Items...), item)
		r.relayed(later, item)
		sample.Equal(t, "wait", r.dueMail(elsewhere).Next.Sub(r.now()), step.wait)
		sample.Equal(t, "reason", *alice.outcome(item).Reason, *later)
	}
	r.pass(time.Hour)
	r.relayed(later, item)
	reason := alice.outcome(item).Reason
	sample.Equal(t, "the end", fmt.Sprint(reason.Kind, " ", reason.Status, " ", strings.Contains(reason.Message, later.Message)), "expired 5.4.7 true")
}
