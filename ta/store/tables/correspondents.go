package tables

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Correspondent is an agent that has posted to a target kept here, or listed it.
// It would go on asking homes that the target has left, unless it is told.
type Correspondent struct {
	// Owed is set while it has yet to be told of a change of homes.
	Owed bool `cbor:"1,keyasint,omitempty"`
}

// CorrespondentKey is a key of [Correspondents].
func CorrespondentKey(id target.ID, domain keys.Domain) kv.Key {
	return kv.Join(id[:], kv.Word(domain))
}

// CorrespondentOf reads the domain in such a key.
func CorrespondentOf(key kv.Key) keys.Domain { return keys.Domain(key[len(target.ID{}) : len(key)-1]) }

// WouldNote reports whether a domain is to be added to a target's correspondents.
func (tx *Tx) WouldNote(t *Target, domain keys.Domain) bool {
	id := t.Charter.Policy.Target
	return domain != tx.Domain && t.Kept() && t.Role == PlainRole && t.Charter.Alive(tx.Now) == nil &&
		!Correspondents.Has(tx.Tx, CorrespondentKey(id, domain)) &&
		Correspondents.Count(tx.Tx, kv.Range{Prefix: id[:]}) < wire.MaxCorrespondents
}

// NoteCorrespondent adds one, if [Tx.WouldNote].
func (tx *Tx) NoteCorrespondent(t *Target, domain keys.Domain) {
	if tx.WouldNote(t, domain) {
		Correspondents.Put(tx.Tx, CorrespondentKey(t.Charter.Policy.Target, domain), Correspondent{})
	}
}

// OweCorrespondents makes a target's charter due to all but its sources, who get
// it with its lineage.
func (tx *Tx) OweCorrespondents(t *Target) {
	id, sources := t.Charter.ID(), t.Sources()
	t.Heralding = false
	for _, key := range Correspondents.Keys(tx.Tx, kv.Range{Prefix: id[:]}) {
		owed := !slices.Contains(sources, CorrespondentOf(key))
		Correspondents.Put(tx.Tx, key, Correspondent{owed})
		t.Heralding = t.Heralding || owed
	}
}

// ForgetCorrespondents deletes all of a target's.
func (tx *Tx) ForgetCorrespondents(id target.ID) {
	for _, key := range Correspondents.Keys(tx.Tx, kv.Range{Prefix: id[:]}) {
		Correspondents.Delete(tx.Tx, key)
	}
}
