package store

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/target"
)

// homes checks what is recorded of this agent's part in each target.
func (a *audit) homes() {
	for id, t := range a.targets {
		if t.Kept() && t.Away == slices.Contains(t.Charter.Policy.Homes(), a.tx.domain) {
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

func (a *audit) final(id target.ID, t *Target) {
	var posts []target.EntryID
	for key := range finals.ScanKeys(a.tx.Tx, kv.Range{Prefix: id[:]}) {
		posts = append(posts, target.EntryID(key[len(id):]))
	}
	if target.FinalHash(posts, a.tx.posts(id)) != t.Charter.Policy.Final || target.FinalHash(posts) != t.Charter.Policy.Final {
		a.fault("target %s does not match its final list", id)
	}
}
