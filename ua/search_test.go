package ua_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
)

func (d *device) matches(folder ua.Folder, last int, words ...string) (subjects []string) {
	d.t.Helper()
	for m, err := range d.Matches(d.ctx, words, folder, last) {
		d.ok(err)
		subjects = append(subjects, m.Subject)
	}
	return subjects
}

func TestSearchKeepsToWhatItIsGiven(t *testing.T) {
	w := newWorld(t)
	var ids []tism.ID
	for _, subject := range []string{"red apples", "green apples", "pears", "stewed apples"} {
		ids = append(ids, w.alice.send(subject, w.bob.address()))
	}
	w.bob.sync()
	among := []tism.ID{ids[3], ids[2], ids[0], ids[3], {}}
	for _, q := range []ua.Query{{Text: "APPLE"}, {Text: "d app", In: ua.InMessage}, {Text: "apples", In: ua.InField, Field: "Subject"}} {
		same(t, q.Text, must(w.bob.Search(w.bob.ctx, q, among))(t), []tism.ID{ids[3], ids[0], ids[3]})
	}
	same(t, "matches", w.bob.matches(ua.All, 0, "apples", "alice@"), []string{"red apples", "green apples", "stewed apples"})
	same(t, "the last two", w.bob.matches(ua.Inbox, 2, "apples"), []string{"green apples", "stewed apples"})
	same(t, "progress", w.bob.transfers, []ua.Transfer{{Phase: ua.Indexing, Total: 1}, {Phase: ua.Indexing, Done: 1, Total: 1, Ended: true}})
}

func (d *device) sendLarge(subject string, to *device) tism.ID {
	d.t.Helper()
	return d.delivered(d.Send(d.ctx, ua.Draft{
		To: []string{to.address()}, Subject: subject, Text: strings.NewReader("See it."), Attachments: attach("plan.bin", noise(100_000)),
	}))
}

// keptOutline returns an outline that needs no reading, which an ended context forbids.
func (d *device) keptOutline(id tism.ID) *letter.Part {
	ended, end := context.WithCancel(d.ctx)
	end()
	outline, _ := d.Outline(ended, id)
	return outline
}

// runUntilIndexed has the agent run until it has indexed a message.
func (d *device) runUntilIndexed(id tism.ID) {
	d.t.Helper()
	ctx, stop := context.WithCancel(d.ctx)
	var running sync.WaitGroup
	running.Go(func() { _ = d.Run(ctx) })
	defer running.Wait()
	defer stop()
	for d.keptOutline(id) == nil {
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			d.t.Fatal("it was never indexed")
		}
	}
}

func TestOutlineIsThatOfTheMail(t *testing.T) {
	w := newWorld(t)
	id := w.alice.sendLarge("plan", w.bob)
	w.bob.sync()
	want := []*letter.Part{must(letter.Outline(must(w.bob.Mail(w.bob.ctx, id))(t)))(t)}
	same(t, "the outline", []*letter.Part{must(w.bob.Outline(w.bob.ctx, id))(t)}, want)
	w.bob.runUntilIndexed(id)
	same(t, "the kept outline", []*letter.Part{w.bob.keptOutline(id)}, want)

	w.bob.ok(w.bob.Remove(id))
	if _, err := w.bob.Outline(w.bob.ctx, id); !errors.Is(err, wire.NotFound) {
		t.Errorf("a deleted message gave %v", err)
	}
}

func TestRefusedMailIsFetchedOnlyForASearchOfIt(t *testing.T) {
	w := newWorld(t)
	wanted := w.bob.send("note", w.bob.address())
	w.bob.ok(w.bob.Block(w.alice.Address()))
	w.alice.sendLarge("offer", w.bob) // the newer, and so the first to be looked at
	w.bob.has(ua.Refused, "offer")
	w.bob.runUntilIndexed(wanted)
	if found := w.bob.matches(ua.All, 0, "offer"); found != nil || w.bob.transfers != nil {
		t.Errorf("found %q, after the transfers %v", found, w.bob.transfers)
	}
	same(t, "matches", w.bob.matches(ua.Refused, 0, "offer"), []string{"offer"})
}

func TestASearchWarnsOnceOfWhatIsOutOfReach(t *testing.T) {
	w := newWorld(t)
	for _, subject := range []string{"plan A", "plan B", "plan C"} {
		w.alice.sendLarge(subject, w.bob)
	}
	w.alice.send("plan D", w.bob.address())
	w.bob.sync()
	w.b.Stop()
	same(t, "matches", w.bob.matches(ua.All, 0, "plan"), []string{"plan D"})
	if len(w.bob.warnings) != 1 || !w.bob.warned("3 messages were not searched") {
		t.Errorf("the warnings are %q", w.bob.warnings)
	}
	w.b.Restart()
	same(t, "matches", w.bob.matches(ua.All, 0, "plan"), []string{"plan A", "plan B", "plan C", "plan D"})
}
