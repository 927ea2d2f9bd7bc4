package store

import (
	"cmp"
	"context"
	"strings"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// postedMessages is the table of postings, with only what a search decodes.
const postedMessages = kv.Table[struct {
	Message tism.ID `cbor:"18,keyasint,omitzero"`
}](postings)

// bring has the entries that a command adds come from a source, until end is called.
func (tx *tx) bring(from wire.Source) (end func()) {
	tx.source = from
	return func() { tx.source = wire.Source{} }
}

// Trace answers [wire.TraceMessage]. An ID is spelt with its hash first and stored with its
// time first, so this reads the key of every message, and every posting.
func (s *Store) Trace(ctx context.Context, prefix string) (wire.Trace, error) {
	return read(s, func(tx *tx) (trace wire.Trace, err error) {
		found := map[tism.ID][]kv.Key{}
		for key := range tisms.ScanKeys(tx.Tx, everything) {
			if id := tism.ID(key); strings.HasPrefix(id.String(), prefix) {
				found[id] = nil
			}
			if len(found) > 1 || ctx.Err() != nil {
				break
			}
		}
		for key, p := range postedMessages.Scan(tx.Tx, everything) {
			if p.Message != (tism.ID{}) && strings.HasPrefix(p.Message.String(), prefix) {
				found[p.Message] = append(found[p.Message], key)
			}
			if len(found) > 1 || ctx.Err() != nil {
				break
			}
		}
		switch {
		case ctx.Err() != nil:
			return trace, wire.Unavailable.Wrap(ctx.Err())
		case len(found) > 1:
			return trace, wire.Invalid.Errorf("several messages have an id that starts with %q; give more of it", prefix)
		}
		for id, posts := range found {
			return tx.trace(id, posts), nil
		}
		return trace, wire.NotFound.Errorf("%s knows of no message %q: it has not come here, or has been deleted, or was delivered elsewhere over %.0f days ago",
			tx.domain, prefix, keepDelivered.Hours()/24)
	})
}

func (tx *tx) trace(id tism.ID, posts []kv.Key) wire.Trace {
	trace := wire.Trace{ID: id}
	var settled []wire.TracedPost
	for _, key := range posts {
		p, _ := postings.Get(tx.Tx, key)
		if trace.Size = p.Size; p.Outcome.Status == wire.Delivered {
			settled = append(settled, tx.tracePost(p))
		} else {
			trace.Posts = append(trace.Posts, tx.tracePost(p))
		}
	}
	trace.Posts = append(trace.Posts, settled...) // If some are left out, let it be those.
	for key := range targets.ScanKeys(tx.Tx, everything) {
		within := messageKey(target.ID(key), id)
		for spot := range spots.ScanKeys(tx.Tx, kv.Range{Prefix: within}) {
			e, _ := entries.Get(tx.Tx, spot[len(within):])
			t, _ := targets.Get(tx.Tx, key)
			trace.Entries = append(trace.Entries, wire.TracedEntry{
				Entry: e.Entry.ID(), Target: e.Entry.Target, Arrived: e.Arrived, Source: e.Source,
				Owner: t.Owner, Inbox: t.Role == inboxRole, Home: t.Charter.Policy.Home, Cached: !t.Kept(),
			})
		}
	}
	if t, ok := tisms.Get(tx.Tx, id[:]); ok {
		trace.Size = t.Size
	}
	trace.More = max(0, len(trace.Posts)-wire.MaxTraced) + max(0, len(trace.Entries)-wire.MaxTraced)
	trace.Posts, trace.Entries = trace.Posts[:min(len(trace.Posts), wire.MaxTraced)], trace.Entries[:min(len(trace.Entries), wire.MaxTraced)]
	return trace
}

func (tx *tx) tracePost(p posting) wire.TracedPost {
	device, _ := devices.Get(tx.Tx, p.Device[:])
	traced := wire.TracedPost{
		Outcome: p.Outcome, From: p.Account, Device: device.Name, Since: p.Since, Target: p.Target,
		To: []keys.Domain{p.Home}, Internet: p.Internet, Tries: p.Tries, Tried: p.Ended,
	}
	if traced.Memo = nil; traced.Reason != nil {
		traced.Reason = traced.Reason.Tamed()
	}
	if p.Mailing != nil {
		traced.List = p.Mailing.List
	}
	if p.Tally != nil {
		traced.To = nil
		for _, leg := range p.Tally.Legs {
			if traced.To = append(traced.To, leg.Home); leg.Signed {
				traced.Signed = append(traced.Signed, leg.Home)
			}
		}
	}
	for _, leg := range p.legs() {
		traced.Next = min(cmp.Or(traced.Next, leg.Next), leg.Next)
	}
	return traced
}
