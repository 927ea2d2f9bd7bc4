package ua_test

import (
	"io"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// inject posts to someone's public inbox as any author and poster at all.
func inject(d *uatest.Device, to *uatest.Device, subject string, author, poster keys.Speaker) {
	d.T.Helper()
	_, server := d.Dishonest()
	card := check.Must(wire.Card.Call(d.Ctx, server, to.Address()))(d.T)
	key, now := tism.NewKey(), tism.At(d.Server.Now())
	draft := tism.Draft{Summary: tism.Summary{Type: tism.Text, Subject: subject}, Created: now, Body: strings.NewReader("pay")}
	posting := target.Posting{TISM: check.Must(tism.Seal(draft, author, key, io.Discard))(d.T), Home: d.Address().Domain(), Time: now}
	posting.Box = target.Box{Key: key, Poster: &poster.Certificate}
	item := check.Must(check.Must(card.Inbox.Unlock())(d.T).Append(posting, poster))(d.T)
	reply := check.Must(wire.Submit.Call(d.Ctx, server, []wire.Post{{Item: item, Home: card.Inbox.Invite.Home, Memo: []byte{0}}}))(d.T)
	check.Equal(d.T, "status", reply.Outcomes[0].Status, wire.Delivered)
}

func TestForgedAuthorsAreRefused(t *testing.T) {
	w := uatest.NewWorld(t)
	mallory := uatest.Join(t, w.B, w.B.AddUser("mallory"))
	genuine, _ := w.Alice.Dishonest()
	herself, _ := mallory.Dishonest()
	account, identity := keys.NewPhrase().Root().Account(1)
	selfMade := func(address keys.Address) keys.Speaker {
		return keys.NewSpeaker(keys.Certify(keys.NewSecret().Signer(), address, identity), account.Voice())
	}
	renamed := herself
	renamed.Certificate.Address = w.Alice.Address()

	inject(mallory, w.Bob, "alice's certificate, another's key", keys.NewSpeaker(genuine.Certificate, keys.NewSecret()), herself)
	inject(mallory, w.Bob, "a certificate with its name changed", renamed, renamed)
	inject(mallory, w.Bob, "a certificate from another issuer", selfMade(w.Alice.Address()), herself)
	inject(mallory, w.Bob, "as the reader himself", selfMade(w.Bob.Address()), selfMade(w.Bob.Address()))
	inject(mallory, w.Bob, "from nowhere", selfMade("x@unknown.example"), selfMade("x@unknown.example"))

	w.Bob.Has(ua.Inbox)
	w.Bob.Has(ua.Requests, "from nowhere")
	w.Bob.Has(ua.Refused, "(refused)", "(refused)", "a certificate from another issuer", "as the reader himself")
	check.Equal(t, "trust without an issuer", w.Bob.MustList(ua.Requests)[0].Trust, ua.Unknown)
	var refused []tism.ID
	for _, m := range w.Bob.MustList(ua.Refused) {
		check.Equal(t, "trust", m.Trust, ua.Forged)
		refused = append(refused, m.ID)
	}
	if _, err := w.Bob.Reply(w.Bob.Ctx, refused[2], ua.Draft{}); err == nil {
		t.Error("a forgery was answered")
	}

	// None of it has pinned a false key, and all of it can be deleted.
	id := w.Alice.Deliver("Genuine", w.Bob.Addr())
	w.Bob.MustSync()
	check.Equal(t, "trust in the real alice", w.Bob.MustMessage(id).Trust, ua.Verified)
	w.Bob.OK(w.Bob.Remove(refused...))
	w.Bob.MustSync()
	w.Bob.Recovered().Has(ua.Refused)
}
