package audit

import (
	"bytes"
	"fmt"

	"example.org/ums/contentlist"
	"example.org/ums/internal/kv"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Findings gathers what a check finds.
type Findings struct {
	wire.Findings
	// Remedies put right the faults that need nothing from elsewhere, and Losses
	// are those that do.
	Remedies []Remedy
	Losses   []wire.Loss
	// Unfinished says why not all could be looked at.
	Unfinished error
}

// Remedy is a change that rebuilds something from the records that it sums up.
type Remedy struct {
	What   string
	Change func(*tables.Tx)
}

// Fault counts one, and keeps its text unless there are too many.
func (f *Findings) Fault(format string, args ...any) {
	if f.Faults++; f.Faults <= wire.MaxFindings {
		f.Damage = append(f.Damage, fmt.Sprintf(format, args...))
	}
}

// Derived notes a fault that a change puts right, even after later commits.
func (f *Findings) Derived(change func(*tables.Tx), format string, args ...any) {
	f.Fault(format, args...)
	f.Mendable++
	f.Remedies = append(f.Remedies, Remedy{fmt.Sprintf(format, args...), change})
}

// VerifyEntry checks the hash and signature of one row of [tables.Entries].
func (f *Findings) VerifyEntry(tx *tables.Tx, key kv.Key, e tables.Entry) {
	// The audit tells of an entry that is in no target.
	if t, ok := tables.Targets.Get(tx.Tx, e.Entry.Target[:]); ok {
		if err := tx.Item(e.Entry).Verify(e.Entry.Target, &t.Charter.Descriptor); err != nil || e.Entry.ID() != target.EntryID(key) {
			f.Fault("entry %s does not match its hash, signature or message", target.EntryID(key))
		}
	}
}

// VerifyTISM checks the hash of one row of [tables.TISMs].
func (f *Findings) VerifyTISM(_ *tables.Tx, key kv.Key, t tism.TISM) {
	if t.ID() != tism.ID(key) {
		f.Fault("message %s does not match its hash", tism.ID(key))
	}
}

// Spell shows a key by the name or domain that it starts with, or else in hex.
func Spell(key kv.Key) string {
	word, _, ended := bytes.Cut(key, []byte{0})
	if ended && len(word) > 1 && !bytes.ContainsFunc(word, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return string(word)
	}
	return fmt.Sprintf("%.32x", []byte(key))
}

// Relist builds a target's list afresh from its events.
func Relist(tx *tables.Tx, id target.ID) {
	tx.Lists.Clear(id)
	for _, e := range tables.Events.Scan(tx.Tx, kv.Range{Prefix: id[:]}) {
		if tables.Entries.Has(tx.Tx, e.Entry[:]) {
			tx.Lists.Add(id, contentlist.ID(e.Entry))
		}
	}
}
