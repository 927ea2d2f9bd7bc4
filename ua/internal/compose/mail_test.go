package compose_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
	"example.org/ums/ua/uatest"
)

func TestMailCrossesBothWaysToEveryDevice(t *testing.T) {
	w := uatest.NewWorld(t)
	file := uatest.Noise(700_000)
	id := w.Alice.Delivered(w.Alice.Send(w.Alice.Ctx, ua.Draft{
		To: []string{"Bob <BOB@B.example>"}, Subject: "Plans", Text: strings.NewReader("See the file."), Attachments: uatest.Attach("plan.bin", file),
	}))
	for _, bob := range []*uatest.Device{w.Bob, w.Bob.Another()} {
		bob.Has(ua.Inbox, "Plans")
		m := bob.MustMessage(id)
		check.Equal(t, "sender", m.From, "alice@a.example")
		check.Equal(t, "trust", m.Trust, ua.Verified)
		check.Equal(t, "preview", m.Preview, "See the file.")
		check.Equal(t, "attachment", bytes.Equal(bob.Attachments(id)["plan.bin"], file), true)
		check.Equal(t, "body", bytes.Equal(bob.MustBody(id), w.Alice.MustBody(id)), true)
	}

	answer := w.Bob.Delivered(w.Bob.Reply(w.Bob.Ctx, id, ua.Draft{Text: strings.NewReader("Got it.")}))
	w.Alice.Has(ua.Inbox, "Re: Plans")
	w.Alice.Another().Has(ua.Sent, "Plans")
	check.Equal(t, "answered", w.Bob.MustMessage(id).Has(ua.Answered), true)
	original := check.Must(letter.Summarise(bytes.NewReader(w.Alice.MustBody(id))))(t)
	check.Equal(t, "parent", check.Must(letter.Summarise(bytes.NewReader(w.Alice.MustBody(answer))))(t).InReplyTo, original.MessageID)
}

func TestRawBodiesOfEverySizeAreKeptByteForByte(t *testing.T) {
	w := uatest.NewWorld(t)
	for _, size := range []int{0, 1, tism.MaxSmall, tism.MaxSmall + 1, tism.ChunkSize, tism.ChunkSize + 1} {
		raw := uatest.Noise(size)
		id := w.Alice.Delivered(w.Alice.SendRaw(w.Alice.Ctx, []string{w.Bob.Addr()}, bytes.NewReader(raw)))
		w.Bob.MustSync()
		check.Equal(t, fmt.Sprint("body of ", size), bytes.Equal(w.Bob.MustBody(id), raw), true)
	}
}

func TestDeliveredMailNeedsItsSendersServerNoMore(t *testing.T) {
	w := uatest.NewWorld(t)
	raw := uatest.Noise(600_000)
	id := w.Alice.Delivered(w.Alice.SendRaw(w.Alice.Ctx, []string{w.Bob.Addr()}, bytes.NewReader(raw)))
	w.A.Stop()
	tatest.Operate(w.B, wire.RemovePeer, "a.example")
	w.B.Restart()
	w.Bob.MustSync()
	check.Equal(t, "body", bytes.Equal(w.Bob.MustBody(id), raw), true)
	check.Equal(t, "trust", w.Bob.MustMessage(id).Trust, ua.Verified)
}

func TestOneMessageToManyIsOneMessageAndHidesBlindCopies(t *testing.T) {
	w := uatest.NewWorld(t)
	carol := uatest.Join(t, w.B, w.B.AddUser("carol"))
	before, raw := w.Peering.Forth.Carried(), uatest.Noise(1_500_000)
	id := w.Alice.Delivered(w.Alice.Send(w.Alice.Ctx, ua.Draft{
		To: []string{"bob@b.example, alice@a.example"}, Cc: []string{"BOB@b.example"}, Bcc: []string{carol.Addr()},
		Subject: "All", Attachments: uatest.Attach("big", raw),
	}))
	for _, d := range []*uatest.Device{w.Alice, w.Bob, carol} {
		d.Has(ua.Inbox, "All")
		check.Equal(t, "mentions of the blind copy", bytes.Count(d.MustBody(id), []byte("carol@")), 0)
	}
	w.Alice.Has(ua.Sent, "All")
	w.Alice.Recovered().Has(ua.Sent, "All")
	check.Equal(t, "recipients", strings.Join(w.Alice.MustMessage(id).To, " "), "bob@b.example alice@a.example carol@b.example")
	check.Equal(t, "recipients that bob sees", len(w.Bob.MustMessage(id).To), 0)
	if carried, size := w.Peering.Forth.Carried()-before, w.Bob.MustMessage(id).Size; carried > size*3/2 {
		t.Errorf("%d bytes crossed for a body of %d", carried, size)
	}
}

func TestReplyAllReachesThoseWhomTheHeaderNames(t *testing.T) {
	w := uatest.NewWorld(t)
	carol, dave := uatest.Join(t, w.B, w.B.AddUser("carol")), uatest.Join(t, w.B, w.B.AddUser("dave"))
	id := w.Alice.Delivered(w.Alice.Send(w.Alice.Ctx, ua.Draft{To: []string{w.Bob.Addr()}, Cc: []string{carol.Addr()}, Bcc: []string{dave.Addr()}, Subject: "Q"}))
	w.Bob.MustSync()
	w.Bob.Delivered(w.Bob.ReplyAll(w.Bob.Ctx, id, ua.Draft{}))
	w.Alice.Has(ua.Inbox, "Re: Q")
	w.Bob.Has(ua.Inbox, "Q")
	carol.Has(ua.Inbox, "Q", "Re: Q")
	dave.Has(ua.Inbox, "Q")
}

func TestAReplyGoesToTheSignerWhateverTheHeaderSays(t *testing.T) {
	w := uatest.NewWorld(t)
	raw := "From: carol@b.example\r\nReply-To: carol@b.example\r\nSubject: Pay\r\n\r\nnow"
	id := w.Alice.Delivered(w.Alice.SendRaw(w.Alice.Ctx, []string{w.Bob.Addr()}, strings.NewReader(raw)))
	w.Bob.MustSync()
	check.Equal(t, "sender", w.Bob.MustMessage(id).From, "alice@a.example")
	w.Bob.Delivered(w.Bob.Reply(w.Bob.Ctx, id, ua.Draft{}))
	w.Alice.Has(ua.Inbox, "Re: Pay")
}

func TestForwardingUploadsNothingAndKeepsTheAuthor(t *testing.T) {
	w := uatest.NewWorld(t)
	carol := uatest.Join(t, w.A, w.A.AddUser("carol"))
	id := w.Alice.Delivered(w.Alice.Send(w.Alice.Ctx, ua.Draft{To: []string{w.Bob.Addr()}, Subject: "Film", Attachments: uatest.Attach("film", uatest.Noise(1_000_000))}))
	w.Alice.Deliver("Newer", carol.Addr())
	w.Bob.MustSync()
	before := w.B.Door.Carried()
	check.Equal(t, "id", w.Bob.Delivered(w.Bob.Forward(w.Bob.Ctx, id, ua.Draft{To: []string{carol.Addr()}})), id)
	if carried := w.B.Door.Carried() - before; carried > 200_000 {
		t.Errorf("forwarding moved %d bytes between bob and his server", carried)
	}
	carol.Has(ua.Inbox, "Newer", "Film")
	m := carol.MustMessage(id)
	check.Equal(t, "author and poster", fmt.Sprint(m.From, " ", m.Via, " ", m.Trust), "alice@a.example bob@b.example verified")

	covered := w.Bob.Delivered(w.Bob.Forward(w.Bob.Ctx, id, ua.Draft{To: []string{carol.Addr()}, Text: strings.NewReader("Look.")}))
	carol.Has(ua.Inbox, "Newer", "Film", "Fwd: Film")
	check.Equal(t, "the attached original", bytes.Equal(carol.Attachments(covered)["forwarded.eml"], w.Alice.MustBody(id)), true)
}

func TestTextsArriveInOrderAndListInPages(t *testing.T) {
	w := uatest.NewWorld(t)
	var texts []string
	for i := range 520 {
		texts = append(texts, fmt.Sprint("line ", i))
	}
	sent := check.Must(w.Alice.SendTexts(w.Alice.Ctx, []string{w.Bob.Addr()}, "", texts...))(t)
	for _, outgoing := range sent {
		w.Alice.Delivered(outgoing, nil)
	}
	w.Bob.MustSync()
	for last, want := range map[int][]string{0: texts, 2: texts[518:], 510: texts[10:], 600: texts} {
		var got []string
		for m, err := range w.Bob.List(ua.Inbox, last) {
			w.Bob.OK(err)
			got = append(got, m.Preview)
		}
		check.Equal(t, fmt.Sprint("the last ", last), slices.Equal(got, want), true)
	}
	check.Equal(t, "body", string(w.Bob.MustBody(sent[7].ID)), "line 7")
	check.Equal(t, "found", check.Must(w.Bob.Find(strings.ToUpper(sent[7].ID.String()[:12])))(t), sent[7].ID)
	if _, err := w.Bob.Find(sent[7].ID.String()[:1]); err == nil || !strings.Contains(err.Error(), "more than one") {
		t.Errorf("an ambiguous id gave %v", err)
	}
}

func TestAWrongRecipientStopsTheWholeMessage(t *testing.T) {
	w := uatest.NewWorld(t)
	for to, want := range map[string]string{
		"bobb@b.example":   "no user bobb at b.example",
		"bob@c.example":    "no ums server for c.example",
		"bob@b..example":   `"b..example" is not a domain name`,
		"bob":              `"bob" is not an address`,
		"ums-invite-abcde": "cut short or mistyped",
	} {
		_, err := w.Alice.Send(w.Alice.Ctx, ua.Draft{To: []string{w.Bob.Addr(), to}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("sending to %s gave %v, want %q", to, err, want)
		}
	}
	w.Alice.Has(ua.Sent)
	w.Bob.Has(ua.Inbox)
}

func TestTailShowsEachNewMessageOnceAcrossARestart(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Alice.Deliver("old", w.Bob.Addr())
	ctx, stop := context.WithCancel(w.Bob.Ctx)
	seen, done := make(chan string, 10), make(chan error, 1)
	go func() {
		done <- w.Bob.Tail(ctx, ua.Inbox, func() error { seen <- "ready"; return nil }, func(m ua.Message) error { seen <- m.Subject; return nil })
	}()
	check.Equal(t, "first", <-seen, "ready")
	w.Alice.Deliver("one", w.Bob.Addr())
	w.Bob.MustSync() // Whoever opens it, the tail must show it.
	check.Equal(t, "second", <-seen, "one")
	w.B.Restart()
	w.Alice.Deliver("two", w.Bob.Addr())
	check.Equal(t, "third", <-seen, "two")
	stop()
	check.Equal(t, "stopped", errors.Is(<-done, context.Canceled), true)
	check.Equal(t, "extra messages", len(seen), 0)
}

func TestADeletedMessageThatComesAgainIsJudgedAfresh(t *testing.T) {
	w := uatest.NewWorld(t)
	carol := uatest.Join(t, w.A, w.A.AddUser("carol"))
	id := w.Alice.Deliver("Gossip", w.Bob.Addr(), carol.Addr())
	w.Bob.MustSync()
	w.Bob.OK(errors.Join(w.Bob.Remove(id), w.Bob.Block(carol.Address())))
	carol.MustSync()
	carol.Delivered(carol.Forward(carol.Ctx, id, ua.Draft{To: []string{w.Bob.Addr()}}))
	w.Bob.Has(ua.Refused, "Gossip")
	w.Alice.Delivered(w.Alice.Forward(w.Alice.Ctx, id, ua.Draft{To: []string{w.Bob.Addr()}}))
	w.Bob.Has(ua.Inbox, "Gossip")
	w.Bob.Recovered().Has(ua.Inbox, "Gossip")
}
