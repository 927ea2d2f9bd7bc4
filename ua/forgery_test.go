package ua_test

import (
	"io"
	"strings"
	"testing"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// inject posts to someone's public inbox as any author and poster at all.
func (d *device) inject(to *device, subject string, author, poster keys.Speaker) {
	d.t.Helper()
	_, server := d.Dishonest()
	card := must(wire.Card.Call(d.ctx, server, to.Address()))(d.t)
	key, now := tism.NewKey(), tism.At(d.server.Now())
	draft := tism.Draft{Summary: tism.Summary{Type: tism.Text, Subject: subject}, Created: now, Body: strings.NewReader("pay")}
	posting := target.Posting{TISM: must(tism.Seal(draft, author, key, io.Discard))(d.t), Home: d.Address().Domain(), Time: now}
	posting.Box = target.Box{Key: key, Poster: &poster.Certificate}
	item := must(must(card.Inbox.Unlock())(d.t).Append(posting, poster))(d.t)
	reply := must(wire.Submit.Call(d.ctx, server, []wire.Post{{Item: item, Home: card.Inbox.Invite.Home, Memo: []byte{0}}}))(d.t)
	equal(d.t, "status", reply.Outcomes[0].Status, wire.Delivered)
}

func TestForgedAuthorsAreRefused(t *testing.T) {
	w := newWorld(t)
	mallory := join(t, w.b, w.b.AddUser("mallory"))
	genuine, _ := w.alice.Dishonest()
	herself, _ := mallory.Dishonest()
	account, identity := keys.NewPhrase().Root().Account(1)
	selfMade := func(address keys.Address) keys.Speaker {
		return keys.NewSpeaker(keys.Certify(keys.NewSecret().Signer(), address, identity), account.Voice())
	}
	renamed := herself
	renamed.Certificate.Address = w.alice.Address()

	mallory.inject(w.bob, "alice's certificate, another's key", keys.NewSpeaker(genuine.Certificate, keys.NewSecret()), herself)
	mallory.inject(w.bob, "a certificate with its name changed", renamed, renamed)
	mallory.inject(w.bob, "a certificate from another issuer", selfMade(w.alice.Address()), herself)
	mallory.inject(w.bob, "as the reader himself", selfMade(w.bob.Address()), selfMade(w.bob.Address()))
	mallory.inject(w.bob, "from nowhere", selfMade("x@unknown.example"), selfMade("x@unknown.example"))

	w.bob.has(ua.Inbox)
	w.bob.has(ua.Requests, "from nowhere")
	w.bob.has(ua.Refused, "(refused)", "(refused)", "a certificate from another issuer", "as the reader himself")
	equal(t, "trust without an issuer", w.bob.list(ua.Requests)[0].Trust, ua.Unknown)
	var refused []tism.ID
	for _, m := range w.bob.list(ua.Refused) {
		equal(t, "trust", m.Trust, ua.Forged)
		refused = append(refused, m.ID)
	}
	if _, err := w.bob.Reply(w.bob.ctx, refused[2], ua.Draft{}); err == nil {
		t.Error("a forgery was answered")
	}

	// None of it has pinned a false key, and all of it can be deleted.
	id := w.alice.send("Genuine", w.bob.address())
	w.bob.sync()
	equal(t, "trust in the real alice", w.bob.message(id).Trust, ua.Verified)
	w.bob.ok(w.bob.Remove(refused...))
	w.bob.sync()
	w.bob.recovered().has(ua.Refused)
}
