package audit

import (
	"bytes"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/store/tables"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// homes checks what is recorded of this agent's part in each target.
func (a *audit) homes() {
	for id, t := range a.targets {
		if t.Kept() && t.Away != t.AwayFrom(a.tx.Domain) {
			a.Fault("target %s and its policy disagree on whether this is a home", id)
		}
		if tables.Replicated.Has(a.tx.Tx, id[:]) != a.tx.IsReplicated(t) || tables.Duties.Has(a.tx.Tx, id[:]) != t.HasDuties() {
			a.Fault("target %s is wrongly indexed", id)
		}
		if t.Sealed && t.Charter.Alive(a.tx.Now) == nil {
			a.final(id, t)
		}
	}
	for _, table := range []kv.Table[kv.Mark]{tables.Replicated, tables.Duties, tables.Finals} {
		for key := range table.ScanKeys(a.tx.Tx, tables.Everything) {
			if id := target.ID(key); a.targets[id] == nil {
				a.Fault("table %s names target %s, which is missing", table, id)
			}
		}
	}
	for key := range tables.Lacking.ScanKeys(a.tx.Tx, tables.Everything) {
		id := target.EntryID(key[len(target.ID{}):])
		if e, _ := tables.Entries.Get(a.tx.Tx, id[:]); len(e.Entry.Box) == 0 || e.Extent == tables.WithBody {
			a.Fault("entry %s waits for a body that it has no need of", id)
		}
	}
}

// routes checks the tables by which posts follow a target that moves.
func (a *audit) routes() {
	for key := range tables.Correspondents.ScanKeys(a.tx.Tx, tables.Everything) {
		if id := target.ID(key); a.targets[id] == nil {
			a.Fault("target %s has correspondents, and is missing", id)
		}
	}
	for key, l := range tables.Leads.Scan(a.tx.Tx, tables.Everything) {
		if l.Charter == nil {
			continue
		}
		if a.usage[tables.Payer(tables.LeadAccount(key))] += l.Weight(); l.Charter.Verify() != nil || l.Charter.ID() != target.ID(key) {
			a.Fault("the charter that leads to target %s is false", target.ID(key))
		}
	}
	queued := 0
	for _, p := range tables.Postings.Scan(a.tx.Tx, tables.Everything) {
		if p.Entry == nil || p.Internet {
			continue
		}
		if queued++; !tables.Bound.Has(a.tx.Tx, p.BoundKey()) {
			a.Fault("post %s is not indexed by its target", p.Outcome.Entry)
		}
	}
	if count := tables.Bound.Count(a.tx.Tx, tables.Everything); count != queued {
		a.Fault("%d posts are indexed as queued, and %d are", count, queued)
	}
}

func (a *audit) final(id target.ID, t *tables.Target) {
	var posts []target.EntryID
	for key := range tables.Finals.ScanKeys(a.tx.Tx, kv.Range{Prefix: id[:]}) {
		posts = append(posts, target.EntryID(key[len(id):]))
	}
	if target.FinalHash(posts, a.tx.Posts(id)) != t.Charter.Policy.Final || target.FinalHash(posts) != t.Charter.Policy.Final {
		a.Fault("target %s does not match its final list", id)
	}
}

// removals checks the tables by which a removal reaches copies and custodies.
func (a *audit) removals() {
	const prefix = len(target.ID{})
	for key := range tables.Spots.ScanKeys(a.tx.Tx, tables.Everything) {
		id := target.EntryID(key[prefix+len(tism.ID{}):])
		if e, _ := tables.Entries.Get(a.tx.Tx, id[:]); len(e.Entry.Box) == 0 || !bytes.Equal(key, tables.SpotKey(e.Entry.Header, id)) {
			a.Fault("entry %s is wrongly indexed by its message", id)
		}
	}
	for key := range tables.Bars.ScanKeys(a.tx.Tx, tables.Everything) {
		id := target.EntryID(key[prefix+len(tism.ID{}):])
		if e, _ := tables.Entries.Get(a.tx.Tx, id[:]); !bytes.Equal(key, tables.BarKey(e.Entry.Header, id)) {
			a.Fault("entry %s is noted for a message that it does not bar", id)
		}
	}
	for key, id := range tables.Removers.Scan(a.tx.Tx, tables.Everything) {
		if e, _ := tables.Entries.Get(a.tx.Tx, id[:]); !slices.Contains(e.Entry.Victims(), target.EntryID(key[prefix:])) {
			a.Fault("entry %s is noted for a removal that it does not make", id)
		}
	}
	for key := range tables.Custodies.ScanKeys(a.tx.Tx, tables.Everything) {
		id := target.EntryID(key[prefix:])
		if p, _ := tables.Postings.Get(a.tx.Tx, id[:]); p.Ward != target.ID(key) || p.Holds == (tism.ID{}) || !tables.Wards.Has(a.tx.Tx, key[:prefix]) {
			a.Fault("the custody of post %s is wrongly recorded", id)
		}
	}
	for key, charter := range tables.Wards.Scan(a.tx.Tx, tables.Everything) {
		if charter.Verify() != nil || charter.ID() != target.ID(key) || !tables.Custodies.Any(a.tx.Tx, key) {
			a.Fault("the charter of target %s is false, or kept for no custody", target.ID(key))
		}
	}
}

func (a *audit) unvouched() {
	for key := range tables.Unvouched.ScanKeys(a.tx.Tx, tables.Everything) {
		id := target.ID(key)
		if e, ok := tables.Entries.Get(a.tx.Tx, key[len(id):]); !ok || e.Entry.Target != id {
			a.Fault("entry %s waits for a home's word, and is missing", target.EntryID(key[len(id):]))
		}
	}
}
