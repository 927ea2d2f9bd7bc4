package recordbook

import (
	"bytes"
	"maps"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/directory/ring"
	"example.org/ums/ta/fair"
	"example.org/ums/ta/wire/record"
)

// auditor gathers what the tables should add up to.
type auditor struct {
	Book
	proofs
	fault func(format string, args ...any)
	given map[pool]fair.Promises
}

// proofs verify records, with and without a lease.
type proofs struct {
	leased func(record.Leased) error
	record func(record.Record) error
}

// Audit reports whatever contradicts the package comment, and every record that does not
// verify. It returns what each account should have been charged.
func (b Book) Audit(fault func(format string, args ...any)) map[keys.Name]int64 {
	return b.audit(proofs{record.Leased.Verify, record.Record.Verify}, fault)
}

func (b Book) audit(p proofs, fault func(format string, args ...any)) map[keys.Name]int64 {
	a := auditor{b, p, fault, map[pool]fair.Promises{}}
	a.records()
	a.claims()
	a.pools()
	return a.orders()
}

func (a auditor) give(r room) {
	promises := a.given[r.Pool]
	promises.Add(r.Lease)
	a.given[r.Pool] = promises
}

func (a auditor) records() {
	var inArc [ring.Arcs]uint64
	count, passed := 0, map[string]int64{}
	for key, h := range records.Scan(a.Tx, kv.Range{}) {
		slot, id := h.Leased.Record.Slot, ring.ID(h.Leased)
		if indexed, _ := slots.Get(a.Tx, id[:]); a.leased(h.Leased) != nil || !bytes.Equal(key, slotKey(slot)) || !bytes.Equal(key, indexed) {
			a.fault("a record under the directory's key %s does not match its signatures, slot or index", slot.Key)
		}
		if a.give(h.Room); h.Room.Pool == repairs {
			passed[string(kv.Word(h.Payer))] += h.Room.Lease.Size
		}
		inArc[ring.ArcOf(slot.Key)]++
		count++
	}
	recorded := map[string]int64{}
	for key, used := range repaired.Scan(a.Tx, kv.Range{}) {
		recorded[string(key)] = used
	}
	if !maps.Equal(recorded, passed) {
		a.fault("the recorded cost of the directory's repairs is not the sum of their records")
	}
	if indexed := slots.Count(a.Tx, kv.Range{}); indexed != count {
		a.fault("the directory indexes %d of its %d records", indexed, count)
	}
	for arc, count := range inArc {
		list := a.List(ring.Arc(arc))
		if err := list.Check(); err != nil {
			a.fault("list of the directory's arc %d: %v", arc, err)
			continue
		}
		for id, err := range list.All() {
			a.Tx.Fail(err)
			if key, ok := slots.Get(a.Tx, id[:]); !ok || int(key[0]) != arc {
				a.fault("the directory's arc %d lists a record that it lacks", arc)
			}
			count--
		}
		if count != 0 {
			a.fault("the list of the directory's arc %d has a wrong number of records", arc)
		}
	}
}

func (a auditor) claims() {
	count := 0
	for key, c := range claims.Scan(a.Tx, kv.Range{}) {
		if count++; !claimEnds.Has(a.Tx, timed(c.Until, key)) {
			a.fault("an account's claim in the directory has no end")
		}
		a.give(c.Room)
	}
	if ends := claimEnds.Count(a.Tx, kv.Range{}); ends != count {
		a.fault("there are %d ends for %d claims in the directory", ends, count)
	}
}

func (a auditor) pools() {
	for p := puts; p <= ownRemovals; p++ {
		row, _ := pools.Get(a.Tx, kv.Key{byte(p)})
		for _, set := range row.Aside {
			a.give(room{p, set.Lease})
		}
		if !slices.Equal(row.Pool.Promises.After(a.Now), a.given[p].After(a.Now)) {
			a.fault("the room that the directory has promised is not the sum of its leases")
		}
	}
}

func (a auditor) orders() map[keys.Name]int64 {
	charged, count := map[keys.Name]int64{}, 0
	for key, k := range orders.Scan(a.Tx, kv.Range{}) {
		if count++; a.record(k.Record) != nil || !bytes.Equal(key, k.key()) || !renewals.Has(a.Tx, timed(k.Due, key)) {
			a.fault("a record that is kept under the directory's key %s is false, misplaced or never due", k.Record.Slot.Key)
		}
		if account := k.Owner.Account(); account != "" {
			charged[account] += k.Weight()
		}
	}
	if due := renewals.Count(a.Tx, kv.Range{}); due != count {
		a.fault("there are %d renewals for %d records that are kept", due, count)
	}
	return charged
}
