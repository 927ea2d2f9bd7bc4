package store

import (
	"context"
	"maps"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/quorum"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// audit works out afresh what the records of a snapshot should add up to.
type audit struct {
	*findings
	ctx context.Context
	tx  *tx

	targets map[target.ID]*Target
	listed  map[target.ID]uint64
	cached  map[target.ID]int64
	holds   map[string]hold
	usage   map[payer]int64
	events  int
	marks   int
}

// runAudit adds to f what is wrong with a snapshot. It stops early once ctx has ended.
func runAudit(ctx context.Context, tx *tx, f *findings) {
	a := &audit{
		findings: f, ctx: ctx, tx: tx,
		targets: map[target.ID]*Target{}, listed: map[target.ID]uint64{},
		cached: map[target.ID]int64{}, holds: map[string]hold{}, usage: map[payer]int64{},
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

var everything kv.Range

func (a *audit) charters() {
	for key, t := range targets.Scan(a.tx.Tx, everything) {
		id := target.ID(key)
		if err := t.Charter.Verify(); err != nil || t.Charter.ID() != id {
			a.fault("target %s does not match its descriptor and owner's signature", id)
		}
		a.Targets++
		a.targets[id] = &t
		if weight := t.charterWeight(); weight > 0 {
			a.usage[t.charterPayer()] += weight
		}
		a.event(topic(id), t.Seq, event{Charter: id})
	}
}

func (a *audit) entries() {
	for key, e := range entries.Scan(a.tx.Tx, everything) {
		id, t := target.EntryID(key), a.targets[e.Entry.Target]
		if a.Entries++; a.ctx.Err() != nil {
			return
		}
		if t == nil {
			a.fault("entry %s is in no target", id)
			continue
		}
		if e.Entry.Pointer != nil && e.Entry.Hollow() != a.tx.isRemoved(t, e.Entry.Header, id) {
			a.fault("entry %s has lost its box without a removal, or kept it after one", id)
		}
		if len(e.Entry.Box) > 0 {
			a.holder(e.Entry.Pointer.TISM, e.Payer, e.Extent, true)
			if !spots.Has(a.tx.Tx, spotKey(e.Entry.Header, id)) {
				a.fault("entry %s is not indexed by its message", id)
			}
		}
		if e.Payer != t.payer() && (t.Owner == "" || e.Payer != payer(t.Owner) && e.Payer != internetPayer(t.Owner)) {
			a.fault("entry %s is charged to %s, who does not own its target", id, e.Payer)
		}
		a.mark(id, e)
		a.listed[e.Entry.Target]++
		a.cached[e.Entry.Target] += a.tx.cachedWeight(e)
		a.usage[e.Payer] += e.Entry.Weight()
		a.event(topic(e.Entry.Target), e.Seq, event{Entry: id})
	}
}

func (a *audit) mark(id target.EntryID, e entry) {
	if e.Mark == (keys.Hash{}) {
		return
	}
	a.marks++
	if found, _ := marks.Get(a.tx.Tx, markKey(e.Entry.Target, e.Mark)); found != id || len(e.Entry.Box) == 0 {
		a.fault("entry %s has lost its mark, or kept it without its box", id)
	}
}

func (a *audit) lists() {
	for id := range a.targets {
		list := kv.NewLists(a.tx.Tx).Of(id)
		relist := func(tx *tx) { tx.relist(id) }
		if err := list.Check(); err != nil {
			a.derived(relist, "list of target %s: %v", id, err)
			continue
		}
		var count uint64
		for entryID, err := range list.All() {
			a.tx.Fail(err)
			if count++; !entries.Has(a.tx.Tx, entryID[:]) {
				a.fault("entry %s is listed and missing", target.EntryID(entryID))
			}
		}
		if count != a.listed[id] {
			a.derived(relist, "target %s lists %d of its %d entries", id, count, a.listed[id])
		}
	}
}

func (a *audit) postings() {
	waiting, backlog := 0, map[string]int{}
	for _, p := range postings.Scan(a.tx.Tx, everything) {
		if p.Holds != (tism.ID{}) {
			a.holder(p.Holds, p.payer(), withBody, true)
		}
		if p.Entry != nil {
			backlog[string(backlogKey(p.sender(), p.Home))]++
			legs := p.legs()
			lost := slices.ContainsFunc(legs, func(l quorum.Leg) bool { return !queue.Has(a.tx.Tx, p.queueKey(l)) })
			if waiting += len(legs); lost || len(legs) == 0 || p.Entry.ID() != p.Outcome.Entry {
				a.fault("post %s is neither settled nor in the queue", p.Outcome.Entry)
			}
		}
		if a.usage[p.payer()] += p.weight(); p.Mailing == nil {
			a.event(accountTopic(p.Account), p.Seq, event{Outcome: p.Outcome.Entry})
		}
	}
	if queued := queue.Count(a.tx.Tx, everything); queued != waiting {
		a.fault("the queue has %d places for %d posts", queued, waiting)
	}
	recorded := map[string]int{}
	for key, count := range backlogs.Scan(a.tx.Tx, everything) {
		recorded[string(key)] = count
	}
	for key, short := range shortfalls(backlog, recorded) {
		a.derived(func(tx *tx) { tx.addBacklog(kv.Key(key), short) }, "the recorded backlog of %s is not that of the queue", spell(kv.Key(key)))
	}
	for _, key := range leases.Keys(a.tx.Tx, everything) {
		id, p := splitHoldKey(key)
		a.holder(id, p, withBody, false)
	}
}

// holder counts one reason to keep a TISM. Only a lease may lack its body.
func (a *audit) holder(id tism.ID, p payer, e extent, confirmed bool) {
	t, key := a.tx.tism(id), string(holdKey(id, p))
	h := a.holds[key]
	h.Weight, h.Size = t.Weight(), t.Size
	a.holds[key] = h.plus(1, e)
	if confirmed && e == withBody && a.tx.needBody(id, t) != nil {
		a.fault("body %s is missing", id)
	}
}

func (a *audit) tisms() {
	for key := range tisms.ScanKeys(a.tx.Tx, everything) {
		a.TISMs++
		if !holds.Any(a.tx.Tx, key) || whole.Has(a.tx.Tx, key) && !a.tx.bodyHeld(tism.ID(key)) {
			a.fault("message %s is kept and nothing holds it", tism.ID(key))
		}
	}
	for key, h := range holds.Scan(a.tx.Tx, everything) {
		id, p := splitHoldKey(key)
		if h != a.holds[string(key)] {
			a.fault("message %s has a wrong count of holders", id)
		}
		delete(a.holds, string(key))
		a.usage[p] += h.cost()
	}
	for key := range a.holds {
		a.fault("message %s has holders that are not counted", tism.ID([]byte(key)))
	}
}

func (a *audit) totals() {
	recorded := map[payer]int64{}
	for key, used := range usage.Scan(a.tx.Tx, everything) {
		if used != 0 {
			recorded[payer(key[:len(key)-1])] = used
		}
	}
	for p, short := range shortfalls(a.usage, recorded) {
		a.derived(func(tx *tx) { tx.charge(p, short) }, "the recorded use of quotas by %s is not the sum of what is stored", p)
	}
	if count := events.Count(a.tx.Tx, everything); count != a.events {
		a.fault("there are %d events for %d records", count, a.events)
	}
	if count := marks.Count(a.tx.Tx, everything); count != a.marks {
		a.fault("there are %d marks for %d marked entries", count, a.marks)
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
func (a *audit) event(t topic, seq uint64, want event) {
	a.events++
	if found, _ := events.Get(a.tx.Tx, t.key(seq)); found != want || !history.Has(a.tx.Tx, seqKey(seq)) {
		a.fault("event %d is missing or wrong", seq)
	}
}
