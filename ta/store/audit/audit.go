package audit

import (
	"context"
	"maps"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/quorum"
	"example.org/ums/ta/store/tables"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// audit works out afresh what the records of a snapshot should add up to.
type audit struct {
	*Findings
	ctx context.Context
	tx  *tables.Tx

	targets map[target.ID]*tables.Target
	listed  map[target.ID]uint64
	cached  map[target.ID]int64
	holds   map[string]tables.Hold
	usage   map[tables.Payer]int64
	events  int
	marks   int
}

// Run adds to f what is wrong with a snapshot. It stops early once ctx has ended.
func Run(ctx context.Context, tx *tables.Tx, f *Findings) {
	a := &audit{
		Findings: f, ctx: ctx, tx: tx,
		targets: map[target.ID]*tables.Target{}, listed: map[target.ID]uint64{},
		cached: map[target.ID]int64{}, holds: map[string]tables.Hold{}, usage: map[tables.Payer]int64{},
	}
	for _, step := range []func(){
		a.accounts, a.memberships, a.addresses, a.moves, a.charters, a.openings, a.entries, a.lists, a.homes, a.routes, a.removals,
		a.unvouched, a.cache, a.records, a.hooks, a.bulletins, a.notes, a.mailingLists, a.postings, a.tisms, a.totals,
	} {
		if ctx.Err() == nil && tx.Err() == nil {
			step()
		}
	}
}

func (a *audit) charters() {
	for key, t := range tables.Targets.Scan(a.tx.Tx, tables.Everything) {
		id := target.ID(key)
		if err := t.Charter.Verify(); err != nil || t.Charter.ID() != id {
			a.Fault("target %s does not match its descriptor and owner's signature", id)
		}
		a.Targets++
		a.targets[id] = &t
		if weight := t.CharterWeight(); weight > 0 {
			a.usage[t.CharterPayer()] += weight
		}
		a.event(tables.Topic(id), t.Seq, tables.Event{Charter: id})
	}
}

func (a *audit) entries() {
	for key, e := range tables.Entries.Scan(a.tx.Tx, tables.Everything) {
		id, t := target.EntryID(key), a.targets[e.Entry.Target]
		if a.Entries++; a.ctx.Err() != nil {
			return
		}
		if t == nil {
			a.Fault("entry %s is in no target", id)
			continue
		}
		if e.Entry.Pointer != nil && e.Entry.Hollow() != a.tx.IsRemoved(t, e.Entry.Header, id) {
			a.Fault("entry %s has lost its box without a removal, or kept it after one", id)
		}
		if len(e.Entry.Box) > 0 {
			a.holder(e.Entry.Pointer.TISM, e.Payer, e.Extent, true)
			if !tables.Spots.Has(a.tx.Tx, tables.SpotKey(e.Entry.Header, id)) {
				a.Fault("entry %s is not indexed by its message", id)
			}
		}
		if e.Payer != t.Payer() && (t.Owner == "" || e.Payer != tables.Payer(t.Owner) && e.Payer != tables.InternetPayer(t.Owner)) {
			a.Fault("entry %s is charged to %s, who does not own its target", id, e.Payer)
		}
		a.mark(id, e)
		a.listed[e.Entry.Target]++
		a.cached[e.Entry.Target] += a.tx.CachedWeight(e)
		a.usage[e.Payer] += e.Entry.Weight()
		a.event(tables.Topic(e.Entry.Target), e.Seq, tables.Event{Entry: id})
	}
}

func (a *audit) mark(id target.EntryID, e tables.Entry) {
	if e.Mark == (keys.Hash{}) {
		return
	}
	a.marks++
	if found, _ := tables.Marks.Get(a.tx.Tx, tables.MarkKey(e.Entry.Target, e.Mark)); found != id || len(e.Entry.Box) == 0 {
		a.Fault("entry %s has lost its mark, or kept it without its box", id)
	}
}

func (a *audit) lists() {
	for id := range a.targets {
		list := kv.NewLists(a.tx.Tx).Of(id)
		relist := func(tx *tables.Tx) { Relist(tx, id) }
		if err := list.Check(); err != nil {
			a.Derived(relist, "list of target %s: %v", id, err)
			continue
		}
		var count uint64
		for entryID, err := range list.All() {
			a.tx.Fail(err)
			if count++; !tables.Entries.Has(a.tx.Tx, entryID[:]) {
				a.Fault("entry %s is listed and missing", target.EntryID(entryID))
			}
		}
		if count != a.listed[id] {
			a.Derived(relist, "target %s lists %d of its %d entries", id, count, a.listed[id])
		}
	}
}

func (a *audit) postings() {
	waiting, backlog := 0, map[string]int{}
	for _, p := range tables.Postings.Scan(a.tx.Tx, tables.Everything) {
		if p.Holds != (tism.ID{}) {
			a.holder(p.Holds, p.Payer(), tables.WithBody, true)
		}
		if p.Entry != nil {
			backlog[string(tables.BacklogKey(p.Sender(), p.Home))]++
			legs := p.Legs()
			lost := slices.ContainsFunc(legs, func(l quorum.Leg) bool { return !tables.Queue.Has(a.tx.Tx, p.QueueKey(l)) })
			if waiting += len(legs); lost || len(legs) == 0 || p.Entry.ID() != p.Outcome.Entry {
				a.Fault("post %s is neither settled nor in the queue", p.Outcome.Entry)
			}
		}
		if a.usage[p.Payer()] += p.Weight(); p.Mailing == nil {
			a.event(tables.AccountTopic(p.Account), p.Seq, tables.Event{Outcome: p.Outcome.Entry})
		}
	}
	if queued := tables.Queue.Count(a.tx.Tx, tables.Everything); queued != waiting {
		a.Fault("the queue has %d places for %d posts", queued, waiting)
	}
	recorded := map[string]int{}
	for key, count := range tables.Backlogs.Scan(a.tx.Tx, tables.Everything) {
		recorded[string(key)] = count
	}
	for key, short := range shortfalls(backlog, recorded) {
		a.Derived(func(tx *tables.Tx) { tx.AddBacklog(kv.Key(key), short) }, "the recorded backlog of %s is not that of the queue", Spell(kv.Key(key)))
	}
	for _, key := range tables.Leases.Keys(a.tx.Tx, tables.Everything) {
		id, p := tables.SplitHoldKey(key)
		a.holder(id, p, tables.WithBody, false)
	}
}

// holder counts one reason to keep a TISM. Only a lease may lack its body.
func (a *audit) holder(id tism.ID, p tables.Payer, e tables.Extent, confirmed bool) {
	t, key := a.tx.TISM(id), string(tables.HoldKey(id, p))
	h := a.holds[key]
	h.Weight, h.Size = t.Weight(), t.Size
	a.holds[key] = h.Plus(1, e)
	if confirmed && e == tables.WithBody && a.tx.NeedBody(id, t) != nil {
		a.Fault("body %s is missing", id)
	}
}

func (a *audit) tisms() {
	for key := range tables.TISMs.ScanKeys(a.tx.Tx, tables.Everything) {
		a.TISMs++
		if !tables.Holds.Any(a.tx.Tx, key) || tables.Whole.Has(a.tx.Tx, key) && !a.tx.BodyHeld(tism.ID(key)) {
			a.Fault("message %s is kept and nothing holds it", tism.ID(key))
		}
	}
	for key, h := range tables.Holds.Scan(a.tx.Tx, tables.Everything) {
		id, p := tables.SplitHoldKey(key)
		if h != a.holds[string(key)] {
			a.Fault("message %s has a wrong count of holders", id)
		}
		delete(a.holds, string(key))
		a.usage[p] += h.Cost()
	}
	for key := range a.holds {
		a.Fault("message %s has holders that are not counted", tism.ID([]byte(key)))
	}
}

func (a *audit) totals() {
	recorded := map[tables.Payer]int64{}
	for key, used := range tables.Usage.Scan(a.tx.Tx, tables.Everything) {
		if used != 0 {
			recorded[tables.Payer(key[:len(key)-1])] = used
		}
	}
	for p, short := range shortfalls(a.usage, recorded) {
		a.Derived(func(tx *tables.Tx) { tx.Charge(p, short) }, "the recorded use of quotas by %s is not the sum of what is stored", p)
	}
	if count := tables.Events.Count(a.tx.Tx, tables.Everything); count != a.events {
		a.Fault("there are %d events for %d records", count, a.events)
	}
	if count := tables.Marks.Count(a.tx.Tx, tables.Everything); count != a.marks {
		a.Fault("there are %d marks for %d marked entries", count, a.marks)
	}
}

// shortfalls returns what to add to each recorded count that is not right. Unlike
// the count itself, that stays true while commits go on.
func shortfalls[K comparable, N int | int64](right, recorded map[K]N) map[K]N {
	short := maps.Clone(right)
	for key, count := range recorded {
		short[key] -= count
	}
	maps.DeleteFunc(short, func(_ K, n N) bool { return n == 0 })
	return short
}

// event checks that a record has its event.
func (a *audit) event(t tables.Topic, seq uint64, want tables.Event) {
	a.events++
	if found, _ := tables.Events.Get(a.tx.Tx, t.Key(seq)); found != want || !tables.History.Has(a.tx.Tx, tables.SeqKey(seq)) {
		a.Fault("event %d is missing or wrong", seq)
	}
}
