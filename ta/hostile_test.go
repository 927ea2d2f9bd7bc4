package ta_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"example.org/ums/contentlist"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func TestAFalseReceiptDeliversNothing(t *testing.T) {
	alice := alone(t)
	home := newImpostor(t, alice.server, "b.example")
	inbox := home.newTarget()
	other := alice.Note(inbox, alice.now())
	signed := func(signer keys.Signer, domain keys.Domain, item target.Item) wire.Delivery {
		return wire.Delivery{Receipt: new(target.SignReceipt(signer, domain, item.Entry.Header, home.now()))}
	}
	var items []target.Item
	for _, lie := range []func(target.Item) wire.Delivery{
		func(target.Item) wire.Delivery { return wire.Delivery{} },
		func(target.Item) wire.Delivery { return home.receipt(other) },
		func(item target.Item) wire.Delivery { return signed(newSigner(), home.domain, item) },
		func(item target.Item) wire.Delivery { return signed(home.config.Signer, "c.example", item) },
		func(item target.Item) wire.Delivery {
			return wire.Delivery{Receipt: home.receipt(item).Receipt, Charter: &alice.Own.Charter}
		},
	} {
		home.onDeliver(lie)
		items = append(items, alice.send(inbox))
		reason := alice.await(items[len(items)-1], wire.Queued, wire.Unavailable).Reason
		sample.Equal(t, "reason", reason.Message, "b.example gave no valid receipt")
	}
	home.onDeliver(home.receipt)
	for _, item := range items {
		alice.await(item, wire.Delivered, "")
	}
}

func TestAnAnswerThatMakesNoSenseFailsNoPost(t *testing.T) {
	alice := alone(t)
	nonsense, short := newImpostor(t, alice.server, "b.example"), newImpostor(t, alice.server, "c.example")
	answer(short, wire.Deliver, func(context.Context, []target.Item) []wire.Delivery { return nil })
	for _, home := range []*impostor{nonsense, short} {
		alice.await(alice.send(home.newTarget()), wire.Queued, wire.Unavailable)
	}
	refused(alice.client, wire.Unavailable, wire.Card, "bob@b.example")
}

func TestAPeersWordsAreTamed(t *testing.T) {
	alice := alone(t)
	home := newImpostor(t, alice.server, "b.example")
	home.onDeliver(func(target.Item) wire.Delivery {
		return wire.Delivery{Error: wire.Closed.Errorf("\x1b[2J\nclosed%s", strings.Repeat("\xff", 10_000))}
	})
	reason := alice.await(alice.send(home.newTarget()), wire.Failed, wire.Closed).Reason
	sample.Equal(t, "words", strings.TrimSpace(reason.Message), "[2J closed")
	sample.Equal(t, "length", len(reason.Message), 600)
}

func TestAFalseCharterIsNotPassedOn(t *testing.T) {
	alice := alone(t)
	home := newImpostor(t, alice.server, "b.example")
	board := home.newTarget()
	altered, moved := board.Charter, *board.Amend(func(terms *target.Terms) { terms.Home = "a.example" })
	altered.Policy.Serial++
	for _, lie := range []target.Charter{altered, moved, home.newTarget().Charter} {
		answer(home, wire.Describe, func(context.Context, wire.Place) target.Charter { return lie })
		refused(alice.client, wire.Unavailable, wire.Describe, wire.Place{Target: board.ID, Home: home.domain})
	}
}

func TestAHomeCannotPutForgeriesInACache(t *testing.T) {
	alice := alone(t)
	home := newImpostor(t, alice.server, "b.example")
	board := home.newTarget()
	m := alice.Write(sample.Large, alice.now())
	genuine, censored := alice.Post(board, m, alice.now()), target.Item{Entry: alice.Note(board, alice.now()).Entry}
	censored.Entry.Box = nil
	items := []target.Item{genuine, censored, withoutKey(alice.Note(board, alice.now())), alice.Note(alice.Own, alice.now())}
	list := contentlist.Open(contentlist.Memory{})
	for _, id := range sample.IDs(items...) {
		check.Sure(list.Add(contentlist.ID(id)))
	}
	answer(home, wire.Describe, func(context.Context, wire.Place) target.Charter { return board.Charter })
	answer(home, wire.Meet, func(context.Context, []wire.Visit) []wire.Welcome {
		return []wire.Welcome{{List: &wire.Digest{Count: 4}}}
	})
	answer(home, wire.Compare, func(_ context.Context, r wire.CompareRequest) []byte { return check.Sure(list.Answer(r.Message)) })
	answer(home, wire.Fetch, func(_ context.Context, r wire.FetchRequest) wire.Fetched {
		return wire.Fetched{Items: items, Covered: len(r.Entries)}
	})
	answer(home, wire.Get, func(context.Context, wire.GetRequest) []byte { return m.Sealed[1] })

	alice.follow(board)
	alice.has(genuine)
	refused(alice.client, wire.Unavailable, wire.Get, wire.GetRequest{TISM: m.ID(), Index: 0, Target: board.ID, Home: home.domain})
}

func TestReceiptsWithTheLargestChartersFitTheirReplies(t *testing.T) {
	alice := alone(t)
	peer, board := newImpostor(t, alice.server, "b.example"), alice.newTarget(tism.Hold)
	call(alice.client, wire.Enact, wire.EnactRequest{Charter: *board.Amend(func(terms *target.Terms) {
		terms.Strategy.Data, terms.Title = make([]byte, tism.MaxStrategyData), target.SealedTitle{make([]byte, 1024), make([]byte, 1024)}
	})})
	m, now := alice.Write(sample.Large, alice.now()), alice.now()
	var waiting []target.Item
	for i := range tism.Time(wire.MaxItems) {
		waiting = append(waiting, alice.Post(board, m, now+i))
	}
	for len(waiting) > 0 {
		answers := call(peer.client, wire.Deliver, waiting)
		signed := slices.IndexFunc(append(answers, wire.Delivery{}), func(d wire.Delivery) bool { return d.Charter == nil })
		sample.Equal(t, "some have their receipts", signed > 0, true)
		waiting = waiting[signed:]
	}
}
