package ta_test

import (
	"bytes"
	"context"
	"fmt"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// handover is one call of a relay, which lasts until the test answers it.
type handover struct {
	wire.Consignment
	answer chan []error
}

// relay shows a test what it is given.
type relay struct {
	t     *testing.T
	calls chan handover
	// parting is its result for each item if the server stops first.
	parting error
}

func (r *relay) Send(ctx context.Context, c wire.Consignment) []error {
	h := handover{c, make(chan []error, 1)}
	r.calls <- h
	select {
	case results := <-h.answer:
		return results
	case <-ctx.Done():
		return []error{r.parting}
	}
}

func (r *relay) next() handover {
	r.t.Helper()
	select {
	case h := <-r.calls:
		return h
	case <-time.After(time.Minute):
		r.t.Fatal("the relay was given nothing")
		return handover{}
	}
}

const maxMail = 1 << 20

// writer is a user whose server has a relay.
type writer struct {
	*user
	relay   *relay
	gateway *sample.Target
}

func newWriter(t *testing.T) writer {
	w := writer{user: alone(t), relay: &relay{t: t, calls: make(chan handover, 1000), parting: context.Canceled}}
	w.restartWith(func(a *ta.Agent) { a.SetRelay(w.relay, maxMail, true) })
	w.gateway = &sample.Target{Access: check.Sure(call(w.client, wire.Postage, wire.Nothing{}).Gateway.Unlock())}
	return w
}

func (w writer) restartWith(prepare func(*ta.Agent)) {
	w.server.Prepare(prepare)
	w.hangUp()
}

// posts returns those of one message, one for each domain.
func (w writer) posts(m sample.Message, domains ...keys.Domain) (posts []wire.Post) {
	for _, domain := range domains {
		posts = append(posts, wire.Post{Item: w.Post(w.gateway, m, w.now()), Home: domain, Memo: []byte("memo"), Internet: true})
	}
	return posts
}

func (w writer) mail(domain keys.Domain) target.Item {
	posts := w.posts(w.Write(sample.Small, w.now()), domain)
	call(w.client, wire.Submit, posts)
	return posts[0].Item
}

func TestPostage(t *testing.T) {
	w := newWriter(t)
	tatest.Operate(w.server, wire.AddDomain, "0.example")
	terms := call(w.addDevice(true).client, wire.Postage, wire.Nothing{})
	sample.Equal(t, "terms", fmt.Sprint(terms.Addresses, terms.Domains, terms.MaxSize, terms.Migrating, terms.Gateway.Invite.Secrets().Rights()),
		"[alice@a.example alice@0.example postmaster@a.example postmaster@0.example] [a.example 0.example] 1048576 true post")

	own := tatest.Operate(w.server, wire.Gateway, wire.Nothing{})
	sample.Equal(t, "the mailbox", own.Mailbox().ID, w.gateway.ID)
	sample.Equal(t, "the certificate", own.Certificate.Verify(), nil)
	sample.Equal(t, "its issuer", own.Certificate.Issuer, w.config.ServerKey)
	sample.Equal(t, "its key", own.Certificate.Identity.Signing, own.Voice.Signer().Public())
}

func TestTheRelayGetsOneMessageForOneDomain(t *testing.T) {
	w := newWriter(t)
	m := w.Write(sample.Large, w.now())
	posts := w.posts(m, "a.example", "a.example", "a.example")
	refused(w.client, wire.NeedBody, wire.Submit, posts)
	sample.Equal(t, "uploading", wire.SendBody(t.Context(), w, wire.UploadRequest{TISM: *m.TISM}, m.Chunk, func(int) {}), nil)
	call(w.client, wire.Submit, posts)

	h := w.relay.next()
	sample.Equal(t, "the consignment", fmt.Sprintln(h.From, h.Domain, h.Migrating, len(h.Items)), "alice a.example true 3\n")
	sample.Equal(t, "the body", bytes.Equal(check.Sure(h.Chunks(1)), m.Sealed[1]), true)
	h.answer <- []error{nil, wire.NotFound.Errorf("550 no\r\nsuch user").WithStatus("5.1.1"), wire.Full.Errorf("452 full")}
	w.await(h.Items[0], wire.Delivered, "")
	sample.Equal(t, "the reason", *w.await(h.Items[1], wire.Failed, wire.NotFound).Reason, wire.Error{Kind: wire.NotFound, Message: "550 no  such user", Status: "5.1.1"})
	w.await(h.Items[2], wire.Queued, wire.Full)
	waiting := tatest.Operate(w.server, wire.Queue, nil)
	sample.Equal(t, "the queue", len(waiting) == 1 && waiting[0].Internet && waiting[0].To == "a.example", true)

	sample.Equal(t, "brought forward", tatest.Operate(w.server, wire.Retry, "a.example"), 1)
	again := w.relay.next()
	sample.SameIDs(t, "the second try", sample.IDs(again.Items...), h.Items[2])
	again.answer <- nil
	w.await(h.Items[2], wire.Queued, wire.Unavailable)
	w.server.Advance(time.Minute)
	w.relay.next().answer <- []error{nil}
	w.await(h.Items[2], wire.Delivered, "")
	check.Eventually(t, "the body is deleted", func() bool { return !hasBody(w.server, m) })
}

func TestASlowHostHoldsUpNothingElse(t *testing.T) {
	w := newWriter(t)
	const perDomain = 4
	var slow []handover
	for range perDomain {
		w.mail("slow.example")
		slow = append(slow, w.relay.next())
	}
	cancelled, last, other := w.mail("slow.example"), w.mail("slow.example"), w.mail("quick.example")
	h := w.relay.next()
	sample.SameIDs(t, "what passes", sample.IDs(h.Items...), other)
	h.answer <- []error{nil}
	w.await(other, wire.Delivered, "")
	w.post(w.Inbox)

	call(w.client, wire.Cancel, cancelled.Entry.ID())
	call(w.client, wire.Cancel, slow[2].Items[0].Entry.ID())
	slow[2].answer <- []error{nil}
	sample.SameIDs(t, "what takes its place", sample.IDs(w.relay.next().Items...), last)
	w.await(slow[2].Items[0], wire.Delivered, "")
	w.await(cancelled, wire.Failed, wire.Cancelled)
}

func TestTheRelayHasABoundedLoad(t *testing.T) {
	w := newWriter(t)
	const atOnce = 100
	var domains []keys.Domain
	for n := range atOnce + 1 {
		domains = append(domains, keys.Domain(fmt.Sprintf("d%d.example", n)))
	}
	call(w.client, wire.Submit, w.posts(w.Write(sample.Small, w.now()), domains...))
	var h handover
	for range atOnce {
		h = w.relay.next()
	}
	w.post(w.Inbox)
	sample.Equal(t, "calls beyond the bound", len(w.relay.calls), 0)
	h.answer <- []error{nil}
	w.relay.next()
}

func TestAStopLosesNoResultAndInventsNone(t *testing.T) {
	w := newWriter(t)
	item := w.mail("b.example")
	w.relay.next()
	w.restartWith(nil)
	w.await(item, wire.Queued, "")
	sample.Equal(t, "there is a gateway", call(w.client, wire.Postage, wire.Nothing{}).Gateway != nil, false)
	w.await(w.mail("b.example"), wire.Failed, wire.Unsupported)
	repeat := wire.Post{Item: item, Home: "b.example", Memo: []byte("memo"), Internet: true}
	sample.Equal(t, "a repeat", call(w.client, wire.Submit, []wire.Post{repeat}).Outcomes[0].Status, wire.Queued)

	w.relay.parting = nil
	w.restartWith(func(a *ta.Agent) { a.SetRelay(w.relay, maxMail, false) })
	sample.SameIDs(t, "what had waited", sample.IDs(w.relay.next().Items...), item)
	w.restartWith(nil)
	w.await(item, wire.Delivered, "")
}

func TestWhatMayNotWaitForTheGateway(t *testing.T) {
	w := newWriter(t)
	note := func() wire.Post { return w.posts(w.Write(sample.Small, w.now()), "b.example")[0] }
	large := w.posts(w.Write(maxMail+1, w.now()), "b.example")[0]
	astray, forged, sealed, silent := note(), note(), note(), note()
	astray.Item = w.Note(w.Inbox, w.now())
	forged.Item.Entry.Signature[0] ^= 1
	sealed.Internet, sealed.Home, silent.Memo = false, "a.example", nil

	refused(w.client, wire.Invalid, wire.Submit, []wire.Post{silent})
	var got []string
	for _, outcome := range call(w.client, wire.Submit, []wire.Post{large, astray, forged, sealed}).Outcomes {
		got = append(got, fmt.Sprint(outcome.Status, " ", outcome.Reason.Kind, outcome.Reason.Status))
	}
	sample.Equal(t, "outcomes", fmt.Sprint(got), "[failed too-large5.3.4 failed denied failed denied failed not-found]")
	w.has()
}
