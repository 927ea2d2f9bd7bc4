package ua_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
)

func TestMailCrossesBothWaysToEveryDevice(t *testing.T) {
	w := newWorld(t)
	file := noise(700_000)
	id := w.alice.delivered(w.alice.Send(w.alice.ctx, ua.Draft{
		To: []string{"Bob <BOB@B.example>"}, Subject: "Plans", Text: strings.NewReader("See the file."), Attachments: attach("plan.bin", file),
	}))
	for _, bob := range []*device{w.bob, w.bob.another()} {
		bob.has(ua.Inbox, "Plans")
		m := bob.message(id)
		equal(t, "sender", m.From, "alice@a.example")
		equal(t, "trust", m.Trust, ua.Verified)
		equal(t, "preview", m.Preview, "See the file.")
		equal(t, "attachment", bytes.Equal(bob.attachments(id)["plan.bin"], file), true)
		equal(t, "body", bytes.Equal(bob.body(id), w.alice.body(id)), true)
	}

	answer := w.bob.delivered(w.bob.Reply(w.bob.ctx, id, ua.Draft{Text: strings.NewReader("Got it.")}))
	w.alice.has(ua.Inbox, "Re: Plans")
	w.alice.another().has(ua.Sent, "Plans")
	equal(t, "answered", w.bob.message(id).Has(ua.Answered), true)
	original := must(letter.Summarise(bytes.NewReader(w.alice.body(id))))(t)
	equal(t, "parent", must(letter.Summarise(bytes.NewReader(w.alice.body(answer))))(t).InReplyTo, original.MessageID)
}

func TestRawBodiesOfEverySizeAreKeptByteForByte(t *testing.T) {
	w := newWorld(t)
	for _, size := range []int{0, 1, tism.MaxSmall, tism.MaxSmall + 1, tism.ChunkSize, tism.ChunkSize + 1} {
		raw := noise(size)
		id := w.alice.delivered(w.alice.SendRaw(w.alice.ctx, []string{w.bob.address()}, bytes.NewReader(raw)))
		w.bob.sync()
		equal(t, fmt.Sprint("body of ", size), bytes.Equal(w.bob.body(id), raw), true)
	}
}

func TestDeliveredMailNeedsItsSendersServerNoMore(t *testing.T) {
	w := newWorld(t)
	raw := noise(600_000)
	id := w.alice.delivered(w.alice.SendRaw(w.alice.ctx, []string{w.bob.address()}, bytes.NewReader(raw)))
	w.a.Stop()
	tatest.Operate(w.b, wire.RemovePeer, "a.example")
	w.b.Restart()
	w.bob.sync()
	equal(t, "body", bytes.Equal(w.bob.body(id), raw), true)
	equal(t, "trust", w.bob.message(id).Trust, ua.Verified)
}

func TestOneMessageToManyIsOneMessageAndHidesBlindCopies(t *testing.T) {
	w := newWorld(t)
	carol := join(t, w.b, w.b.AddUser("carol"))
	before, raw := w.peering.Forth.Carried(), noise(1_500_000)
	id := w.alice.delivered(w.alice.Send(w.alice.ctx, ua.Draft{
		To: []string{"bob@b.example, alice@a.example"}, Cc: []string{"BOB@b.example"}, Bcc: []string{carol.address()},
		Subject: "All", Attachments: attach("big", raw),
	}))
	for _, d := range []*device{w.alice, w.bob, carol} {
		d.has(ua.Inbox, "All")
		equal(t, "mentions of the blind copy", bytes.Count(d.body(id), []byte("carol@")), 0)
	}
	w.alice.has(ua.Sent, "All")
	w.alice.recovered().has(ua.Sent, "All")
	equal(t, "recipients", strings.Join(w.alice.message(id).To, " "), "bob@b.example alice@a.example carol@b.example")
	equal(t, "recipients that bob sees", len(w.bob.message(id).To), 0)
	if carried, size := w.peering.Forth.Carried()-before, w.bob.message(id).Size; carried > size*3/2 {
		t.Errorf("%d bytes crossed for a body of %d", carried, size)
	}
}

func TestReplyAllReachesThoseWhomTheHeaderNames(t *testing.T) {
	w := newWorld(t)
	carol, dave := join(t, w.b, w.b.AddUser("carol")), join(t, w.b, w.b.AddUser("dave"))
	id := w.alice.delivered(w.alice.Send(w.alice.ctx, ua.Draft{To: []string{w.bob.address()}, Cc: []string{carol.address()}, Bcc: []string{dave.address()}, Subject: "Q"}))
	w.bob.sync()
	w.bob.delivered(w.bob.ReplyAll(w.bob.ctx, id, ua.Draft{}))
	w.alice.has(ua.Inbox, "Re: Q")
	w.bob.has(ua.Inbox, "Q")
	carol.has(ua.Inbox, "Q", "Re: Q")
	dave.has(ua.Inbox, "Q")
}

func TestAReplyGoesToTheSignerWhateverTheHeaderSays(t *testing.T) {
	w := newWorld(t)
	raw := "From: carol@b.example\r\nReply-To: carol@b.example\r\nSubject: Pay\r\n\r\nnow"
	id := w.alice.delivered(w.alice.SendRaw(w.alice.ctx, []string{w.bob.address()}, strings.NewReader(raw)))
	w.bob.sync()
	equal(t, "sender", w.bob.message(id).From, "alice@a.example")
	w.bob.delivered(w.bob.Reply(w.bob.ctx, id, ua.Draft{}))
	w.alice.has(ua.Inbox, "Re: Pay")
}

func TestForwardingUploadsNothingAndKeepsTheAuthor(t *testing.T) {
	w := newWorld(t)
	carol := join(t, w.a, w.a.AddUser("carol"))
	id := w.alice.delivered(w.alice.Send(w.alice.ctx, ua.Draft{To: []string{w.bob.address()}, Subject: "Film", Attachments: attach("film", noise(1_000_000))}))
	w.alice.send("Newer", carol.address())
	w.bob.sync()
	before := w.b.Door.Carried()
	equal(t, "id", w.bob.delivered(w.bob.Forward(w.bob.ctx, id, ua.Draft{To: []string{carol.address()}})), id)
	if carried := w.b.Door.Carried() - before; carried > 200_000 {
		t.Errorf("forwarding moved %d bytes between bob and his server", carried)
	}
	carol.has(ua.Inbox, "Newer", "Film")
	m := carol.message(id)
	equal(t, "author and poster", fmt.Sprint(m.From, " ", m.Via, " ", m.Trust), "alice@a.example bob@b.example verified")

	covered := w.bob.delivered(w.bob.Forward(w.bob.ctx, id, ua.Draft{To: []string{carol.address()}, Text: strings.NewReader("Look.")}))
	carol.has(ua.Inbox, "Newer", "Film", "Fwd: Film")
	equal(t, "the attached original", bytes.Equal(carol.attachments(covered)["forwarded.eml"], w.alice.body(id)), true)
}

func TestTextsArriveInOrderAndListInPages(t *testing.T) {
	w := newWorld(t)
	var texts []string
	for i := range 520 {
		texts = append(texts, fmt.Sprint("line ", i))
	}
	sent := must(w.alice.SendTexts(w.alice.ctx, []string{w.bob.address()}, "", texts...))(t)
	for _, outgoing := range sent {
		w.alice.delivered(outgoing, nil)
	}
	w.bob.sync()
	for last, want := range map[int][]string{0: texts, 2: texts[518:], 510: texts[10:], 600: texts} {
		var got []string
		for m, err := range w.bob.List(ua.Inbox, last) {
			w.bob.ok(err)
			got = append(got, m.Preview)
		}
		equal(t, fmt.Sprint("the last ", last), slices.Equal(got, want), true)
	}
	equal(t, "body", string(w.bob.body(sent[7].ID)), "line 7")
	equal(t, "found", must(w.bob.Find(strings.ToUpper(sent[7].ID.String()[:12])))(t), sent[7].ID)
	if _, err := w.bob.Find(sent[7].ID.String()[:1]); err == nil || !strings.Contains(err.Error(), "more than one") {
		t.Errorf("an ambiguous id gave %v", err)
	}
}

func TestAWrongRecipientStopsTheWholeMessage(t *testing.T) {
	w := newWorld(t)
	for to, want := range map[string]string{
		"bobb@b.example":   "no user bobb at b.example",
		"bob@c.example":    "no ums server for c.example",
		"bob@b..example":   `"b..example" is not a domain name`,
		"bob":              `"bob" is not an address`,
		"ums-invite-abcde": "cut short or mistyped",
	} {
		_, err := w.alice.Send(w.alice.ctx, ua.Draft{To: []string{w.bob.address(), to}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("sending to %s gave %v, want %q", to, err, want)
		}
	}
	w.alice.has(ua.Sent)
	w.bob.has(ua.Inbox)
}

func TestTailShowsEachNewMessageOnceAcrossARestart(t *testing.T) {
	w := newWorld(t)
	w.alice.send("old", w.bob.address())
	ctx, stop := context.WithCancel(w.bob.ctx)
	seen, done := make(chan string, 10), make(chan error, 1)
	go func() {
		done <- w.bob.Tail(ctx, ua.Inbox, func() error { seen <- "ready"; return nil }, func(m ua.Message) error { seen <- m.Subject; return nil })
	}()
	equal(t, "first", <-seen, "ready")
	w.alice.send("one", w.bob.address())
	w.bob.sync() // Whoever opens it, the tail must show it.
	equal(t, "second", <-seen, "one")
	w.b.Restart()
	w.alice.send("two", w.bob.address())
	equal(t, "third", <-seen, "two")
	stop()
	equal(t, "stopped", errors.Is(<-done, context.Canceled), true)
	equal(t, "extra messages", len(seen), 0)
}

func TestADeletedMessageThatComesAgainIsJudgedAfresh(t *testing.T) {
	w := newWorld(t)
	carol := join(t, w.a, w.a.AddUser("carol"))
	id := w.alice.send("Gossip", w.bob.address(), carol.address())
	w.bob.sync()
	w.bob.ok(errors.Join(w.bob.Remove(id), w.bob.Block(carol.Address())))
	carol.sync()
	carol.delivered(carol.Forward(carol.ctx, id, ua.Draft{To: []string{w.bob.address()}}))
	w.bob.has(ua.Refused, "Gossip")
	w.alice.delivered(w.alice.Forward(w.alice.ctx, id, ua.Draft{To: []string{w.bob.address()}}))
	w.bob.has(ua.Inbox, "Gossip")
	w.bob.recovered().has(ua.Inbox, "Gossip")
}
