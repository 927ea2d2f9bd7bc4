package index

import (
	"example.org/ums/internal/kv"
	"example.org/ums/tism"
)

// wait is the note of a message that is yet to be indexed.
type wait struct {
	// Retry is when Step may take it again, after it could not be read.
	Retry tism.Time `cbor:"1,keyasint,omitempty"`
}

// due allows for a clock that has been set back.
func (w wait) due(now tism.Time) bool { return w.Retry <= now || w.Retry > now.Add(retryAfter) }

// Add notes a new message, to be indexed later.
func Add(tx *kv.Tx, id tism.ID) {
	if !records.Has(tx, id[:]) {
		waiting.Put(tx, id[:], wait{})
	}
}

// Remove forgets a message. Its grams go with the next [Index.Purge] or step.
func Remove(tx *kv.Tx, id tism.ID) {
	waiting.Delete(tx, id[:])
	r, ok := records.Get(tx, id[:])
	if !ok {
		return
	}
	records.Delete(tx, id[:])
	for _, s := range segments.Values(tx, kv.Range{After: (r.Batch + 1).key(), Backward: true, Limit: 1}) {
		s.Dead++
		segments.Put(tx, s.First.key(), s)
	}
}
