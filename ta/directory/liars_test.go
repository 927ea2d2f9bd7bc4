package directory_test

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"
	"testing"
	"time"

	"example.org/ums/contentlist"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/directory"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
)

// falseReader changes the pages of an honest node.
type falseReader struct {
	directory.Peer
	change func(wire.RingQuery, *wire.RingPage)
}

func (f falseReader) Read(ctx context.Context, q wire.RingQuery) (wire.RingPage, error) {
	page, err := f.Peer.Read(ctx, q)
	f.change(q, &page)
	return page, err
}

func (r *rig) lie(h *host, change func(wire.RingQuery, *wire.RingPage)) {
	r.disguise(h, func(p directory.Peer) directory.Peer { return falseReader{p, change} })
}

func forge(l record.Leased) record.Leased {
	l.Record.Value, l.Record.Serial = []byte("forged"), l.Record.Serial+1
	return l
}

func TestOneFalseOwnerChangesNoAnswer(t *testing.T) {
	for _, name := range []string{"withheld", "replayed", "forged", "expired", "dated ahead", "of another key", "empty pages", "the same page", "a quorum of one"} {
		t.Run(name, func(t *testing.T) {
			run(t, 4, func(r *rig) {
				o := r.owners("name")
				liar, slow, behind, asker := o[0], o[1], o[2], o[3]
				old := r.put(asker, "name", "old", 1)
				latest := r.putWithout(behind, asker, "new", 2)
				other := liar.filler(record.Signed, 0, 5).Record
				lie := map[string]wire.RingPage{
					"replayed":        {Records: []record.Leased{old}},
					"forged":          {Records: []record.Leased{forge(latest)}},
					"expired":         {Records: []record.Leased{other.Lease(liar.signer, now().Add(-time.Hour), time.Minute)}},
					"dated ahead":     {Records: []record.Leased{other.Lease(liar.signer, now().Add(30*24*time.Hour), time.Hour)}},
					"of another key":  {Records: []record.Leased{liar.lease("other", "other", 3)}},
					"empty pages":     {More: true},
					"the same page":   {Records: []record.Leased{old}, More: true},
					"a quorum of one": {Vote: wire.Vote{liar.Domain}},
				}[name]
				r.lie(liar, func(_ wire.RingQuery, page *wire.RingPage) {
					if page.Records, page.More = lie.Records, lie.More; lie.Vote != nil {
						page.Vote = lie.Vote
					}
				})
				// The only honest owner that has it answers last.
				r.lie(slow, func(wire.RingQuery, *wire.RingPage) { time.Sleep(100 * time.Millisecond) })
				if reads := r.count(wire.RingRead.Name, func() { r.want(asker, "name", "new") }); reads > 4 {
					r.Errorf("%d reads", reads)
				}
				time.Sleep(time.Second)
				check.Equal(r, "what was passed on", behind.stored("name"), "new")
			})
		})
	}
}

func TestEndlessPagesEnd(t *testing.T) {
	run(t, 3, func(r *rig) {
		liar, honest, asker := r.hosts[0], r.hosts[1], r.hosts[2]
		r.put(asker, "name", "value", 0)
		endless := func(q wire.RingQuery, page *wire.RingPage) {
			time.Sleep(10 * time.Millisecond)
			next := int(binary.BigEndian.Uint16(q.After.Nonce[2:])) + 1
			page.Records, page.More = []record.Leased{liar.filler(record.Signed, next, record.MaxValue)}, true
		}
		r.lie(liar, endless)
		reads := r.count(wire.RingRead.Name, func() {
			r.want(asker, "name", "value")
			time.Sleep(time.Minute)
		})
		check.Equal(r, "reading stops with the get", reads < 30, true)

		r.lie(honest, endless)
		check.Is(r, "with two that never end", check.Err(asker.node.Get(r.Context(), query("name"))), wire.TooLarge)
	})
}

// falseHolder answers every fetch alike.
type falseHolder struct {
	directory.Peer
	gives []record.Leased
}

func (f falseHolder) Fetch(context.Context, []contentlist.ID) ([]record.Leased, error) {
	return f.gives, nil
}

func TestComparingTakesNothingFalse(t *testing.T) {
	run(t, 3, func(r *rig) {
		liar := r.hosts[0]
		claimed := liar.lease("name", "value", 1)
		check.OK(r, liar.disk.Admit(r.Context(), "", claimed))
		for _, gives := range [][]record.Leased{nil, {forge(claimed)}, {liar.lease("name", "not asked for", 2)}, {claimed, claimed}} {
			r.disguise(liar, func(p directory.Peer) directory.Peer { return falseHolder{p, gives} })
			fetches := r.count(wire.RingFetch.Name, func() { time.Sleep(directory.DefaultRound) })
			check.Equal(r, "a few fetches", 0 < fetches && fetches <= 8, true)
			check.Equal(r, "records taken", len(r.hosts[1].disk.All()), 0)
		}
	})
}

// falseWriter says that every put has been replaced.
type falseWriter struct {
	directory.Peer
	newer record.Leased
}

func (f falseWriter) Put(ctx context.Context, l record.Leased) (wire.RingStored, error) {
	stored, err := f.Peer.Put(ctx, l)
	stored.Newer = &f.newer
	return stored, err
}

func TestAFalseOwnerCannotStopAKeeper(t *testing.T) {
	run(t, 2, func(r *rig) {
		h := r.hosts[0]
		removal := h.lease("name", "", 9)
		removal.Record.Serial++
		for _, newer := range []record.Leased{removal, h.lease("other", "", 9), h.lease("name", "", 1)} {
			r.disguise(r.hosts[1], func(p directory.Peer) directory.Peer { return falseWriter{p, newer} })
			r.put(h, "name", "value", 2)
		}
	})
}

func TestBadRequestsAreRefused(t *testing.T) {
	run(t, 4, func(r *rig) {
		o := r.owners("name")
		h, ctx := o[1], r.Context()
		good, peer := h.lease("name", "value", 0), o[0].node.Serve(h.Domain)
		for kind, l := range map[wire.Kind]record.Leased{
			wire.Invalid:  forge(good),
			wire.Expired:  good.Record.Lease(h.signer, now().Add(-time.Hour), time.Minute),
			wire.Early:    good.Record.Lease(h.signer, now().Add(2*time.Hour), time.Minute),
			wire.TooLarge: good.Record.Lease(h.signer, now(), record.MaxTTL+time.Second),
		} {
			check.Is(r, "a user's put", r.offer(h, l), kind)
			check.Is(r, "a member's put", check.Err(peer.Put(ctx, l)), kind)
			if _, err := peer.Mend(ctx, []record.Leased{l}); kind == wire.Invalid || kind == wire.TooLarge {
				check.Is(r, "a repair", err, kind)
			}
		}
		check.Is(r, "a large batch", check.Err(peer.Mend(ctx, slices.Repeat([]record.Leased{good}, wire.RingBatch+1))), wire.TooLarge)
		check.Is(r, "a large fetch", check.Err(peer.Fetch(ctx, make([]contentlist.ID, wire.RingBatch+1))), wire.TooLarge)
		check.Is(r, "a large survey", check.Err(peer.Survey(ctx, wire.RingArcs{Arcs: make([]byte, 257)})), wire.TooLarge)
		check.Is(r, "a broken comparison", check.Err(peer.Compare(ctx, wire.RingRound{Message: []byte("?")})), wire.Invalid)

		stranger, bystander := o[0].node.Serve("stranger.example"), o[3].node.Serve(h.Domain)
		check.Is(r, "a stranger's put", check.Err(stranger.Put(ctx, good)), wire.Unavailable)
		check.Is(r, "a stranger's get", check.Err(stranger.Read(ctx, wire.RingQuery{Query: query("name")})), wire.Unavailable)
		check.Is(r, "a repair at no owner", check.Err(bystander.Mend(ctx, []record.Leased{good})), wire.Unavailable)
		check.Equal(r, "the vote of no owner", len(check.Must(bystander.Put(ctx, good))(r).Vote), 0)
		for _, h := range r.hosts {
			check.Equal(r, "records stored", len(h.disk.All()), 0)
		}
	})
}

const perShare = directory.KeeperShare / (record.MaxValue + 512)

func TestAFloodCrowdsOutNobodyElse(t *testing.T) {
	run(t, 3, func(r *rig) {
		flooder, other := r.hosts[0], r.hosts[1]
		for _, form := range []record.Form{record.Plain, record.Signed} {
			for i := range perShare {
				check.OK(r, r.offer(flooder, flooder.filler(form, i, record.MaxValue)))
			}
			check.Is(r, "one too many", r.offer(flooder, flooder.filler(form, perShare, record.MaxValue)), wire.Full)
		}
		time.Sleep(time.Second)
		renewal := flooder.filler(record.Signed, 0, record.MaxValue)
		check.OK(r, r.offer(flooder, renewal))
		removal := record.Content{Slot: renewal.Record.Slot, Serial: 1, Removed: true, Keeper: flooder.Key}
		check.OK(r, r.offer(flooder, removal.Sign(user).Lease(flooder.signer, now(), time.Hour)))

		for i := range perShare - 1 { // the answer now takes two pages
			check.OK(r, r.offer(other, other.filler(record.Signed, i, record.MaxValue)))
		}
		owner := keys.Secret{0xfe}.Signer()
		wanted := record.Content{Slot: record.Slot{Key: space.Key("name"), Form: record.Signed}, Value: []byte("wanted"), Keeper: other.Key}
		check.OK(r, r.offer(other, wanted.Sign(owner).Lease(other.signer, now(), time.Hour)))

		q := query("name")
		check.Equal(r, "all signed records", len(check.Must(r.hosts[2].node.Get(r.Context(), q))(r)), 2*perShare-1)
		q.Signer = owner.Public()
		check.Equal(r, "one signer's", values(check.Must(r.hosts[2].node.Get(r.Context(), q))(r)), "wanted")
	})
}

func TestPutsSideBySideKeepToTheShare(t *testing.T) {
	run(t, 1, func(r *rig) {
		h := r.hosts[0]
		var puts sync.WaitGroup
		for i := range 3 * perShare {
			puts.Go(func() {
				if err := r.offer(h, h.filler(record.Plain, i, record.MaxValue)); err != nil {
					check.Is(r, "put", err, wire.Full)
				}
			})
		}
		puts.Wait()
		if stored := len(h.disk.All()); stored == 0 || stored > perShare {
			r.Errorf("%d records are stored", stored)
		}
	})
}

func TestInventedKeepersHaveOneShare(t *testing.T) {
	run(t, 2, func(r *rig) {
		victim := r.hosts[0]
		for i := range 3 * perShare {
			signer := keys.Secret{1, 1, byte(i)}.Signer()
			invented := &host{Member: directory.Member{Key: signer.Public()}, signer: signer}
			batch := []record.Leased{invented.filler(record.Signed, i, record.MaxValue)}
			check.Must(victim.node.Serve(r.hosts[1].Domain).Mend(r.Context(), batch))(r)
		}
		check.Equal(r, "records taken", len(victim.disk.All()), 2*perShare)
		r.put(victim, "name", "a member's", 0)
	})
}
