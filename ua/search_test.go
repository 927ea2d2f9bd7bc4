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

func TestOutlineIsThatOfTheMail(t *testing.T) {
	w := newWorld(t)
	id := w.alice.delivered(w.alice.Send(w.alice.ctx, ua.Draft{
		To: []string{w.bob.address()}, Subject: "plan", Text: strings.NewReader("See it."), Attachments: attach("plan.bin", noise(100_000)),
	}))
	w.bob.sync()
	want := []*letter.Part{must(letter.Outline(must(w.bob.Mail(w.bob.ctx, id))(t)))(t)}
	same(t, "the outline", []*letter.Part{must(w.bob.Outline(w.bob.ctx, id))(t)}, want)

	// A running agent indexes it, and then needs no server to outline it.
	ctx, stop := context.WithCancel(w.bob.ctx)
	var running sync.WaitGroup
	running.Go(func() { _ = w.bob.Run(ctx) })
	defer running.Wait()
	defer stop()
	ended, end := context.WithCancel(w.bob.ctx)
	end()
	for {
		if kept, err := w.bob.Outline(ended, id); err == nil {
			same(t, "the kept outline", []*letter.Part{kept}, want)
			break
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			t.Fatal("it was never indexed")
		}
	}

	w.bob.ok(w.bob.Remove(id))
	if _, err := w.bob.Outline(w.bob.ctx, id); !errors.Is(err, wire.NotFound) {
		t.Errorf("a deleted message gave %v", err)
	}
}
