package roster

import (
	"slices"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/replica"
)

// A policy has only the hash of a final list. A device learns the list from the
// parts that the owner posts to the successor, or by having exactly those posts.
// Until then it shows nothing new, and from then on nothing else.
const (
	parts    kv.Table[[]target.EntryID] = "final-parts"   // target, hash, first entry
	told     kv.Table[kv.Mark]          = "final-told"    // target, hash
	finals   kv.Table[kv.Mark]          = "final-entries" // target, entry
	searches kv.Table[search]           = "final-search"  // target
	withheld kv.Table[target.Item]      = "withheld"      // target, entry
)

// search is the latest try at finding a final list, if nothing has come since.
type search struct {
	Hash  keys.Hash `cbor:"1,keyasint"`
	Found bool      `cbor:"2,keyasint,omitempty"`
}

// Withhold reports whether a verified item must not enter its list, since it is
// a post that a final list lacks or may lack.
func (tx Tx) Withhold(t replica.Held, item target.Item) bool {
	if t.Title.Name == "" || item.Entry.Pointer == nil {
		return false
	}
	final, ok := tx.FinalHash(t.ID)
	if !ok {
		return false
	}
	id := item.Entry.ID()
	if s, _ := searches.Get(tx.DB, t.ID[:]); s.Found && s.Hash == final {
		return !finals.Has(tx.DB, kv.Join(t.ID[:], id[:]))
	}
	// A hollow entry must not take the place of the whole one.
	if key := kv.Join(t.ID[:], id[:]); !item.Entry.Hollow() || !withheld.Has(tx.DB, key) {
		withheld.Put(tx.DB, key, item)
	}
	searches.Delete(tx.DB, t.ID[:])
	return true
}

// Told reports whether this device has met or posted parts of a final list.
func (tx Tx) Told(id target.ID, hash keys.Hash) bool { return told.Has(tx.DB, kv.Join(id[:], hash[:])) }

// Publish posts a part of the final list of one of the user's targets to its successor.
func (tx Tx) Publish(old, next replica.Held, part target.FinalPart) error {
	decree, err := old.Decree(target.Ruling{Final: &part})
	if err == nil {
		tx.Tell(tism.Decree, codec.Encode(decree), Into(next))
		told.Put(tx.DB, kv.Join(old.ID[:], part.Hash[:]), kv.Mark{})
	}
	return err
}

func (tx Tx) keepPart(id target.ID, part *target.FinalPart) {
	told.Put(tx.DB, kv.Join(id[:], part.Hash[:]), kv.Mark{})
	if s, _ := searches.Get(tx.DB, id[:]); !s.Found || s.Hash != part.Hash {
		parts.Put(tx.DB, kv.Join(id[:], part.Hash[:], part.Entries[0][:]), part.Entries)
		searches.Delete(tx.DB, id[:])
	}
}

// PostIDs returns the IDs of the posts that this device has of a target.
func (tx Tx) PostIDs(id target.ID) (ids []target.EntryID) {
	for _, header := range tx.Posts(id) {
		ids = append(ids, header.ID())
	}
	return ids
}

func (tx Tx) settleFinals() {
	for _, t := range tx.Links() {
		final, ok := tx.FinalHash(t.ID)
		if s, _ := searches.Get(tx.DB, t.ID[:]); !ok || !t.Reads() || s.Hash == final {
			continue
		}
		list, found := tx.findFinal(t.ID, final)
		if searches.Put(tx.DB, t.ID[:], search{final, found}); found {
			tx.enforce(t.ID, final, list)
		}
	}
}

func (tx Tx) findFinal(id target.ID, hash keys.Hash) ([]target.EntryID, bool) {
	list := slices.Concat(parts.Values(tx.DB, kv.Range{Prefix: kv.Join(id[:], hash[:])})...)
	if target.FinalHash(list) == hash {
		return list, true
	}
	list = tx.PostIDs(id)
	if target.FinalHash(list) == hash {
		return list, true
	}
	for key := range withheld.ScanKeys(tx.DB, kv.Range{Prefix: id[:]}) {
		list = append(list, target.EntryID(key[len(id):]))
	}
	return list, target.FinalHash(list) == hash
}

// enforce takes out the posts that a final list lacks, and lets in those that
// waited for it.
func (tx Tx) enforce(id target.ID, hash keys.Hash, list []target.EntryID) {
	for _, key := range finals.Keys(tx.DB, kv.Range{Prefix: id[:]}) {
		finals.Delete(tx.DB, key)
	}
	for _, key := range parts.Keys(tx.DB, kv.Range{Prefix: kv.Join(id[:], hash[:])}) {
		parts.Delete(tx.DB, key)
	}
	for _, entry := range list {
		finals.Put(tx.DB, kv.Join(id[:], entry[:]), kv.Mark{})
	}
	for _, header := range tx.Posts(id) {
		if entry := header.ID(); !finals.Has(tx.DB, kv.Join(id[:], entry[:])) {
			tx.Withdraw(header)
		}
	}
	for _, key := range withheld.Keys(tx.DB, kv.Range{Prefix: id[:]}) {
		if item, _ := withheld.Get(tx.DB, key); finals.Has(tx.DB, key) {
			tx.SetAside(item)
		}
		withheld.Delete(tx.DB, key)
	}
}
