package store

import (
	"bytes"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// homes checks what is recorded of this agent's part in each target.
func (a *audit) homes() {
	for id, t := range a.targets {
		if t.Kept() && t.Away != t.awayFrom(a.tx.domain) {
			a.fault("target %s and its policy disagree on whether this is a home", id)
		}
		if replicated.Has(a.tx.Tx, id[:]) != a.tx.isReplicated(t) || duties.Has(a.tx.Tx, id[:]) != t.hasDuties() {
			a.fault("target %s is wrongly indexed", id)
		}
		if t.Sealed && t.Charter.Alive(a.tx.now) == nil {
			a.final(id, t)
		}
	}
	for _, table := range []kv.Table[kv.Mark]{replicated, duties, finals} {
		for key := range table.ScanKeys(a.tx.Tx, everything) {
			if id := target.ID(key); a.targets[id] == nil {
				a.fault("table %s names target %s, which is missing", table, id)
			}
		}
	}
	for key := range lacking.ScanKeys(a.tx.Tx, everything) {
		id := target.EntryID(key[len(target.ID{}):])
		if e, _ := entries.Get(a.tx.Tx, id[:]); len(e.Entry.Box) == 0 || e.Extent == withBody {
			a.fault("entry %s waits for a body that it has no need of", id)
		}
	}
}

// routes checks the tables by which posts follow a target that moves.
func (a *audit) routes() {
	for key := range correspondents.ScanKeys(a.tx.Tx, everything) {
		if id := target.ID(key); a.targets[id] == nil {
			a.fault("target %s has correspondents, and is missing", id)
		}
	}
	for key, l := range leads.Scan(a.tx.Tx, everything) {
		if l.Charter == nil {
			continue
		}
		if a.usage[payer(leadAccount(key))] += l.weight(); l.Charter.Verify() != nil || l.Charter.ID() != target.ID(key) {
			a.fault("the charter that leads to target %s is false", target.ID(key))
		}
	}
	queued := 0
	for _, p := range postings.Scan(a.tx.Tx, everything) {
		if p.Entry == nil || p.Internet {
			continue
		}
		if queued++; !bound.Has(a.tx.Tx, p.boundKey()) {
			a.fault("post %s is not indexed by its target", p.Outcome.Entry)
		}
	}
	if count := bound.Count(a.tx.Tx, everything); count != queued {
		a.fault("%d posts are indexed as queued, and %d are", count, queued)
	}
}

func (a *audit) final(id target.ID, t *Target) {
	var posts []target.EntryID
	for key := range finals.ScanKeys(a.tx.Tx, kv.Range{Prefix: id[:]}) {
		posts = append(posts, target.EntryID(key[len(id):]))
	}
	if target.FinalHash(posts, a.tx.posts(id)) != t.Charter.Policy.Final || target.FinalHash(posts) != t.Charter.Policy.Final {
		a.fault("target %s does not match its final list", id)
	}
}

// removals checks the tables by which a removal reaches copies and custodies.
func (a *audit) removals() {
	const prefix = len(target.ID{})
	for key := range spots.ScanKeys(a.tx.Tx, everything) {
		id := target.EntryID(key[prefix+len(tism.ID{}):])
		if e, _ := entries.Get(a.tx.Tx, id[:]); len(e.Entry.Box) == 0 || !bytes.Equal(key, spotKey(e.Entry.Header, id)) {
			a.fault("entry %s is wrongly indexed by its message", id)
		}
	}
	for key := range bars.ScanKeys(a.tx.Tx, everything) {
		id := target.EntryID(key[prefix+len(tism.ID{}):])
		if e, _ := entries.Get(a.tx.Tx, id[:]); !bytes.Equal(key, barKey(e.Entry.Header, id)) {
			a.fault("entry %s is noted for a message that it does not bar", id)
		}
	}
	for key, id := range removers.Scan(a.tx.Tx, everything) {
		if e, _ := entries.Get(a.tx.Tx, id[:]); !slices.Contains(e.Entry.Victims(), target.EntryID(key[prefix:])) {
			a.fault("entry %s is noted for a removal that it does not make", id)
		}
	}
	for key := range custodies.ScanKeys(a.tx.Tx, everything) {
		id := target.EntryID(key[prefix:])
		if p, _ := postings.Get(a.tx.Tx, id[:]); p.Ward != target.ID(key) || p.Holds == (tism.ID{}) || !wards.Has(a.tx.Tx, key[:prefix]) {
			a.fault("the custody of post %s is wrongly recorded", id)
		}
	}
	for key, charter := range wards.Scan(a.tx.Tx, everything) {
		if charter.Verify() != nil || charter.ID() != target.ID(key) || !custodies.Any(a.tx.Tx, key) {
			a.fault("the charter of target %s is false, or kept for no custody", target.ID(key))
		}
	}
}
