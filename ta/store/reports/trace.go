package reports

import (
	"cmp"
	"context"
	"strings"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// postedMessages is the table of postings, with only what a search decodes.
const postedMessages = kv.Table[struct {
	Message tism.ID `cbor:"18,keyasint,omitzero"`
}](tables.Postings)

// Trace answers [wire.TraceMessage]. An ID is spelt with its hash first and stored with its
// time first, so this reads the key of every message, and every posting.
func Trace(ctx context.Context, s *store.Store, prefix string) (wire.Trace, error) {
	return store.Read(s, func(tx *tables.Tx) (trace wire.Trace, err error) {
		found := map[tism.ID][]kv.Key{}
		for key := range tables.TISMs.ScanKeys(tx.Tx, tables.Everything) {
			if id := tism.ID(key); strings.HasPrefix(id.String(), prefix) {
				found[id] = nil
			}
			if len(found) > 1 || ctx.Err() != nil {
				break
			}
		}
		for key, p := range postedMessages.Scan(tx.Tx, tables.Everything) {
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
			return traceOf(tx, id, posts), nil
		}
		return trace, wire.NotFound.Errorf("%s knows of no message %q: it has not come here, or has been deleted, or was delivered elsewhere over %.0f days ago",
			tx.Domain, prefix, tables.KeepDelivered.Hours()/24)
	})
}

func traceOf(tx *tables.Tx, id tism.ID, posts []kv.Key) wire.Trace {
	trace := wire.Trace{ID: id}
	var settled []wire.TracedPost
	for _, key := range posts {
		p, _ := tables.Postings.Get(tx.Tx, key)
		if trace.Size = p.Size; p.Outcome.Status == wire.Delivered {
			settled = append(settled, tracePost(tx, p))
		} else {
			trace.Posts = append(trace.Posts, tracePost(tx, p))
		}
	}
	trace.Posts = append(trace.Posts, settled...) // If some are left out, let it be those.
	for key := range tables.Targets.ScanKeys(tx.Tx, tables.Everything) {
		within := tables.MessageKey(target.ID(key), id)
		for spot := range tables.Spots.ScanKeys(tx.Tx, kv.Range{Prefix: within}) {
			e, _ := tables.Entries.Get(tx.Tx, spot[len(within):])
			t, _ := tables.Targets.Get(tx.Tx, key)
			trace.Entries = append(trace.Entries, wire.TracedEntry{
				Entry: e.Entry.ID(), Target: e.Entry.Target, Arrived: e.Arrived, Source: e.Source,
				Owner: t.Owner, Inbox: t.Role == tables.InboxRole, Home: t.Charter.Policy.Home, Cached: !t.Kept(),
			})
		}
	}
	if t, ok := tables.TISMs.Get(tx.Tx, id[:]); ok {
		trace.Size = t.Size
	}
	trace.More = max(0, len(trace.Posts)-wire.MaxTraced) + max(0, len(trace.Entries)-wire.MaxTraced)
	trace.Posts, trace.Entries = trace.Posts[:min(len(trace.Posts), wire.MaxTraced)], trace.Entries[:min(len(trace.Entries), wire.MaxTraced)]
	return trace
}

func tracePost(tx *tables.Tx, p tables.Posting) wire.TracedPost {
	device, _ := tables.Devices.Get(tx.Tx, p.Device[:])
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
	for _, leg := range p.Legs() {
		traced.Next = min(cmp.Or(traced.Next, leg.Next), leg.Next)
	}
	return traced
}
