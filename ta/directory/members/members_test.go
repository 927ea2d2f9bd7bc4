package members

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/peering"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// bench is a roll on a real store, whose neighbours say what the test has them say.
type bench struct {
	*Roll
	t     *testing.T
	ahead atomic.Int64 // how far the clock is, as a time.Duration
}

func newBench(t *testing.T, domain keys.Domain) *bench {
	b, signer, log := &bench{t: t}, newSigner(), slog.New(slog.DiscardHandler)
	clock := func() time.Time { return time.Now().Add(time.Duration(b.ahead.Load())) }
	s := check.Must(store.Open(store.Config{
		Dir: t.TempDir(), Domain: domain, Key: signer.Public(), Clock: clock, Notify: func(tables.Changes) {}, Log: log,
	}))(t)
	t.Cleanup(func() { check.OK(t, s.Close()) })
	b.Roll = check.Must(Open(Config{
		Domain: domain, Signer: signer, Store: s, IsNeighbour: func(keys.Domain) bool { return true },
		Reached: func(keys.Domain) {}, Doubted: func(keys.Domain) {}, Clock: clock, Log: log,
	}))(t)
	return b
}

func newSigner() keys.Signer { return keys.NewSecret().Signer() }

func newLine(neighbour keys.Domain) *line { return &line{neighbour, map[*seat]bool{}} }

// card is issued some time from now.
func (b *bench) card(domain keys.Domain, signer keys.Signer, in time.Duration) *wire.MemberCard {
	link := wire.PeerLink{Version: keys.Current, Domain: domain, Key: signer.Public(), Endpoints: []string{"127.0.0.1:1"}}
	return wire.MemberClaim{Link: link, Issued: b.now().Add(in), Expires: b.now().Add(in + DefaultLease)}.Sign(signer)
}

func behind(card *wire.MemberCard) wire.Notice {
	return wire.Notice{Domain: card.Link.Domain, Card: card, Behind: true}
}

func away(card *wire.MemberCard) wire.Notice {
	return wire.Notice{Domain: card.Link.Domain, Card: card}
}

func (b *bench) hear(l *line, notices ...wire.Notice) {
	b.update(func() { b.take(l, slices.DeleteFunc(notices, b.unsound), false) })
}

func (b *bench) part(l *line) { b.update(func() { b.take(l, nil, true) }) }

func (b *bench) pass(d time.Duration) {
	b.ahead.Add(int64(d))
	b.update(b.sweep)
}

// has checks who has a name, and the way to them. A nil card stands for nobody.
func (b *bench) has(what string, domain keys.Domain, card *wire.MemberCard, via keys.Domain) {
	b.t.Helper()
	var want keys.Public
	if card != nil {
		want = card.Link.Key
	}
	claim, _ := b.Claim(domain)
	way, _ := b.Route(domain)
	check.Equal(b.t, what+": the key", claim.Key, want)
	check.Equal(b.t, what+": the way", way, via)
}

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func TestUnsoundCardsAreIgnored(t *testing.T) {
	t.Parallel()
	b, x, signer := newBench(t, "a.example"), newLine("x.example"), newSigner()
	good := b.card("c.example", signer, 0)
	changed := func(change func(*wire.MemberCard)) *wire.MemberCard {
		card := *good
		change(&card)
		return &card
	}
	resigned := func(change func(*wire.MemberCard)) *wire.MemberCard { return changed(change).Sign(signer) }
	for what, n := range map[string]wire.Notice{
		"signed by another":  behind(good.Sign(newSigner())),
		"extended":           behind(changed(func(c *wire.MemberCard) { c.Expires++ })),
		"moved":              behind(changed(func(c *wire.MemberCard) { c.Link.Endpoints = []string{"127.0.0.1:2"} })),
		"renamed":            behind(changed(func(c *wire.MemberCard) { c.Link.Domain = "d.example" })),
		"under another name": {Domain: "d.example", Card: good, Behind: true},
		"expired":            behind(b.card("c.example", signer, -DefaultLease)),
		"early":              behind(b.card("c.example", signer, time.Hour)),
		"for too long":       behind(resigned(func(c *wire.MemberCard) { c.Expires = c.Issued.Add(2 * wire.MaxLease) })),
		"too many addresses": behind(resigned(func(c *wire.MemberCard) { c.Link.Endpoints = slices.Repeat(c.Link.Endpoints, 5) })),
		"too many parents":   behind(resigned(func(c *wire.MemberCard) { c.Awaits = slices.Repeat([]keys.Domain{"p.example"}, wire.MaxParents+1) })),
		"no domain":          behind(b.card("C\x00.example", signer, 0)),
		"the reader's name":  behind(b.card("a.example", signer, 0)),
	} {
		b.hear(x, n)
		check.Equal(t, what, b.Census().Members, 1)
	}
	b.hear(x, behind(good), behind(b.card("d.example", signer, 0)))
	b.has("a sound one", "c.example", good, "x.example")
	b.has("a second name for its key", "d.example", nil, "")
}

func TestAReplayedCardGainsNothing(t *testing.T) {
	t.Parallel()
	b, x, y, signer := newBench(t, "a.example"), newLine("x.example"), newLine("y.example"), newSigner()
	old, card := b.card("c.example", signer, -time.Minute), b.card("c.example", signer, 0)
	b.hear(x, behind(card))
	for _, replayed := range []*wire.MemberCard{old, card} {
		b.hear(y, behind(replayed))
		b.has("after a replay", "c.example", card, "x.example")
		check.Equal(t, "the lease", b.Page("")[0].Expires, card.Expires)
	}

	// While it is away, the other can draw its traffic, and still cannot speak for it.
	b.part(x)
	b.hear(y, behind(card), wire.Notice{Domain: "c.example"}, behind(card), behind(b.card("c.example", newSigner(), time.Minute)))
	b.has("after an attempt to unseat it", "c.example", card, "")
	b.hear(y, behind(card))
	b.hear(x, behind(card))
	b.has("once it is back", "c.example", card, "x.example")

	b.part(x)
	b.pass(DefaultLease)
	b.has("in its grace", "c.example", card, "y.example")
	b.seats["c.example"].overdue = time.Now().Add(-2 * grace)
	b.pass(0)
	b.hear(y, behind(card))
	b.has("after its lease", "c.example", nil, "")
}

func TestTheFirstKeyHoldsANameWhileItIsAMember(t *testing.T) {
	t.Parallel()
	b, x, y := newBench(t, "a.example"), newLine("x.example"), newLine("y.example")
	first, second := b.card("c.example", newSigner(), 0), b.card("c.example", newSigner(), 5*time.Minute)
	b.hear(x, behind(first))
	b.hear(y, behind(second))
	b.has("with a rival", "c.example", first, "x.example")
	_, lost := b.Route("c.example")
	_, changed := b.Members()
	b.part(x)
	b.has("while it is away", "c.example", first, "")
	check.Equal(t, "its streams end", closed(lost), true)
	check.Equal(t, "the ring changes", closed(changed), false)
	b.pass(DefaultLease)
	b.has("after its lease", "c.example", second, "y.example")
	check.Equal(t, "the ring changes", closed(changed), true)

	third := b.card("c.example", newSigner(), 0)
	b.hear(y, away(third))
	b.has("on its sponsor's hearsay", "c.example", second, "")
	b.hear(y, behind(third))
	b.has("on its sponsor's word", "c.example", third, "y.example")
	members, _ := b.Members()
	check.Same(t, "the members", members, []Member{b.self, {"c.example", third.Link.Key}})
}

func TestAnEchoDoesNotBringBackWhoWasDismissed(t *testing.T) {
	t.Parallel()
	b, c, y := newBench(t, "a.example"), newLine("c.example"), newLine("y.example")
	card := b.card("c.example", newSigner(), 0)
	b.hear(c, behind(card))
	b.Dismiss("c.example")
	b.hear(y, away(card))
	b.has("after the echo", "c.example", nil, "")
	b.hear(y, behind(card))
	b.has("once it has joined elsewhere", "c.example", card, "y.example")
}

func TestAKnownKeyOverrulesEveryCard(t *testing.T) {
	t.Parallel()
	b, x, y := newBench(t, "a.example"), newLine("x.example"), newLine("y.example")
	untrue, genuine := b.card("c.example", newSigner(), 0), b.card("c.example", newSigner(), 0)
	b.hear(x, behind(untrue))
	b.hear(y, behind(genuine))
	check.OK(t, check.Err(store.Do(b.config.Store, peering.Locate{Link: genuine.Link})))
	b.Reconsider("c.example")
	b.has("once DNS has spoken", "c.example", genuine, "y.example")
	b.hear(y, behind(b.card("c.example", newSigner(), time.Minute)))
	b.has("against its sponsor too", "c.example", genuine, "")
}

// crowd has cards for many members, which are not signed.
func (b *bench) crowd(prefix string, count int) (notices []wire.Notice) {
	for i := range count {
		link := wire.PeerLink{Domain: keys.Domain(fmt.Sprintf("%s%d.example", prefix, i)), Key: keys.Public(keys.NewSecret())}
		notices = append(notices, behind(&wire.MemberCard{MemberClaim: wire.MemberClaim{Link: link, Issued: b.now(), Expires: b.now().Add(DefaultLease)}}))
	}
	return notices
}

func TestOneNeighbourCannotCrowdOutTheOthers(t *testing.T) {
	t.Parallel()
	b, x, y := newBench(t, "a.example"), newLine("x.example"), newLine("y.example")
	flood := b.crowd("x", 2*MaxMembers)
	b.update(func() { b.take(x, flood, false) })
	check.Equal(t, "members", b.Census().Members, 1+MaxMembers)
	check.Equal(t, "seats", len(b.seats), 1+MaxMembers)

	b.update(func() { b.take(y, b.crowd("y", 10), false) })
	b.pass(0)
	check.Equal(t, "members", b.Census().Members, 1+MaxMembers)
	check.Equal(t, "the other's", b.sponsored["y.example"], 10)
	b.has("the earliest of the flood", "x0.example", flood[0].Card, "x.example")

	edition := b.head.Edition
	b.part(x)
	b.part(y)
	b.pass(DefaultLease)
	check.Equal(t, "seats once all have left", len(b.seats), 0)
	check.Equal(t, "the neighbours start afresh", b.head.Edition != edition, true)
	check.Equal(t, "rows on disk", len(check.Must(peering.Memberships(b.config.Store))(t)), 0)
}

// reading answers with a roll's pages.
type reading struct{ *Roll }

func (r reading) Request(ctx context.Context, _ string, body []byte) ([]byte, error) {
	var after wire.RollCursor
	if err := codec.Decode(body, &after); err != nil {
		return nil, err
	}
	page, err := r.Read(ctx, "a.example", after)
	return codec.Encode(wire.Reply[wire.RollPage]{Value: &page}), err
}

func TestALongRollIsReadInPagesAndKeptOnDisk(t *testing.T) {
	t.Parallel()
	a, b := newBench(t, "a.example"), newBench(t, "b.example")
	const count = wire.MaxItems + 10
	var notices []wire.Notice
	for i := range count {
		notices = append(notices, behind(b.card(keys.Domain(fmt.Sprintf("m%d.example", i)), newSigner(), 0)))
	}
	b.update(func() { b.take(newLine("x.example"), notices, false) })
	b.hear(newLine("a.example"), behind(b.card("mine.example", newSigner(), 0)))

	a.config.Connect = func(context.Context, keys.Domain) (wire.Caller, error) { return reading{b.Roll}, nil }
	ctx, part := context.WithCancel(t.Context())
	parted := make(chan struct{})
	go func() {
		defer close(parted)
		a.Escort(ctx, "b.example")
	}()
	check.Eventually(t, "all are known, and no way leads back", func() bool { return a.Census() == wire.Census{Members: count + 2, Away: 1} })
	part()
	<-parted
	check.Equal(t, "after the link", a.Census(), wire.Census{Members: count + 2, Away: count + 1})
	check.Equal(t, "after a restart", check.Must(Open(a.config))(t).Census(), a.Census())
}

// flooding answers every request at once, with a full page.
type flooding struct{ pages *atomic.Int64 }

func (f flooding) Request(context.Context, string, []byte) ([]byte, error) {
	f.pages.Add(1)
	return codec.Encode(wire.Reply[wire.RollPage]{Value: &wire.RollPage{Notices: make([]wire.Notice, wire.MaxItems)}}), nil
}

func TestANeighboursNoticesAreMetered(t *testing.T) {
	t.Parallel()
	b, pages := newBench(t, "a.example"), new(atomic.Int64)
	b.config.Connect = func(context.Context, keys.Domain) (wire.Caller, error) { return flooding{pages}, nil }
	began := time.Now()
	const enough = noticesAtOnce/wire.MaxItems + 2
	for range enough {
		check.OK(t, check.Err(b.fetch(t.Context(), "x.example", wire.RollCursor{})))
	}
	allowed := noticesAtOnce + noticesPerSecond*time.Since(began).Seconds()
	check.Equal(t, "they came no faster than the meter allows", float64(pages.Load()*wire.MaxItems) <= allowed, true)
}

func TestTheOwnCardFollowsTheClock(t *testing.T) {
	t.Parallel()
	b := newBench(t, "a.example")
	issued := func(after time.Duration) tism.Time {
		b.ahead.Add(int64(after))
		b.update(func() { b.issue(b.card("a.example", b.config.Signer, 0).MemberClaim) })
		check.OK(t, b.own.Card.Verify())
		check.Equal(t, "it holds", b.own.Card.Holds(b.now()), true)
		return b.own.Card.Issued
	}
	first := issued(0)
	check.Equal(t, "soon after", issued(time.Second), first)
	check.Equal(t, "renewed long before it ends", issued(DefaultLease/renewals) > first, true)
	check.Equal(t, "after the clock is put back", issued(-time.Hour) < first, true)
}
