package search_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
	"example.org/ums/ua/uatest"
)

func TestSearchKeepsToWhatItIsGiven(t *testing.T) {
	w := uatest.NewWorld(t)
	var ids []tism.ID
	for _, subject := range []string{"red apples", "green apples", "pears", "stewed apples"} {
		ids = append(ids, w.Alice.Deliver(subject, w.Bob.Addr()))
	}
	w.Bob.MustSync()
	among := []tism.ID{ids[3], ids[2], ids[0], ids[3], {}}
	for _, q := range []ua.Query{{Text: "APPLE"}, {Text: "d app", In: ua.InMessage}, {Text: "apples", In: ua.InField, Field: "Subject"}} {
		check.Same(t, q.Text, check.Must(w.Bob.Search(w.Bob.Ctx, q, among))(t), []tism.ID{ids[3], ids[0], ids[3]})
	}
	check.Same(t, "matches", w.Bob.Found(ua.All, 0, "apples", "alice@"), []string{"red apples", "green apples", "stewed apples"})
	check.Same(t, "the last two", w.Bob.Found(ua.Inbox, 2, "apples"), []string{"green apples", "stewed apples"})
	check.Same(t, "progress", w.Bob.Transfers, []ua.Transfer{{Phase: ua.Indexing, Total: 1}, {Phase: ua.Indexing, Done: 1, Total: 1, Ended: true}})
}

func sendLarge(d *uatest.Device, subject string, to *uatest.Device) tism.ID {
	d.T.Helper()
	return d.Delivered(d.Send(d.Ctx, ua.Draft{
		To: []string{to.Addr()}, Subject: subject, Text: strings.NewReader("See it."), Attachments: uatest.Attach("plan.bin", uatest.Noise(100_000)),
	}))
}

// keptOutline returns an outline that needs no reading, which an ended context forbids.
func keptOutline(d *uatest.Device, id tism.ID) *letter.Part {
	ended, end := context.WithCancel(d.Ctx)
	end()
	outline, _ := d.Outline(ended, id)
	return outline
}

// runUntilIndexed has the agent run until it has indexed a message.
func runUntilIndexed(d *uatest.Device, id tism.ID) {
	d.T.Helper()
	ctx, stop := context.WithCancel(d.Ctx)
	var running sync.WaitGroup
	running.Go(func() { _ = d.Run(ctx) })
	defer running.Wait()
	defer stop()
	for keptOutline(d, id) == nil {
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			d.T.Fatal("it was never indexed")
		}
	}
}

func TestOutlineIsThatOfTheMail(t *testing.T) {
	w := uatest.NewWorld(t)
	id := sendLarge(w.Alice, "plan", w.Bob)
	w.Bob.MustSync()
	want := []*letter.Part{check.Must(letter.Outline(check.Must(w.Bob.Mail(w.Bob.Ctx, id))(t)))(t)}
	check.Same(t, "the outline", []*letter.Part{check.Must(w.Bob.Outline(w.Bob.Ctx, id))(t)}, want)
	runUntilIndexed(w.Bob, id)
	check.Same(t, "the kept outline", []*letter.Part{keptOutline(w.Bob, id)}, want)

	w.Bob.OK(w.Bob.Remove(id))
	if _, err := w.Bob.Outline(w.Bob.Ctx, id); !errors.Is(err, wire.NotFound) {
		t.Errorf("a deleted message gave %v", err)
	}
}

func TestRefusedMailIsFetchedOnlyForASearchOfIt(t *testing.T) {
	w := uatest.NewWorld(t)
	wanted := w.Bob.Deliver("note", w.Bob.Addr())
	w.Bob.OK(w.Bob.Block(w.Alice.Address()))
	sendLarge(w.Alice, "offer", w.Bob) // the newer, and so the first to be looked at
	w.Bob.Has(ua.Refused, "offer")
	runUntilIndexed(w.Bob, wanted)
	if found := w.Bob.Found(ua.All, 0, "offer"); found != nil || w.Bob.Transfers != nil {
		t.Errorf("found %q, after the transfers %v", found, w.Bob.Transfers)
	}
	check.Same(t, "matches", w.Bob.Found(ua.Refused, 0, "offer"), []string{"offer"})
}

func TestASearchWarnsOnceOfWhatIsOutOfReach(t *testing.T) {
	w := uatest.NewWorld(t)
	for _, subject := range []string{"plan A", "plan B", "plan C"} {
		sendLarge(w.Alice, subject, w.Bob)
	}
	w.Alice.Deliver("plan D", w.Bob.Addr())
	w.Bob.MustSync()
	w.B.Stop()
	check.Same(t, "matches", w.Bob.Found(ua.All, 0, "plan"), []string{"plan D"})
	if len(w.Bob.Warnings) != 1 || !w.Bob.Warned("3 messages were not searched") {
		t.Errorf("the warnings are %q", w.Bob.Warnings)
	}
	w.B.Restart()
	check.Same(t, "matches", w.Bob.Found(ua.All, 0, "plan"), []string{"plan A", "plan B", "plan C", "plan D"})
}
