package replica

import (
	"slices"

	"example.org/ums/replication"
	"example.org/ums/tism"
)

// LeftWithPoster reports whether every target that has a message leaves its large
// body at the poster's agent until someone reads it.
func (tx *Tx) LeftWithPoster(message tism.ID, own tism.Strategy) bool {
	return !slices.ContainsFunc(tx.Listings(message), func(l Listing) bool {
		charter, known := tx.Charter(l.Target)
		if t, _ := tx.Held(l.Target); t.Access != nil && t.Owns() && !known {
			charter = tx.OwnCharter(t.Access)
		}
		return replication.HomesTakeBody(charter.Policy.Terms, own)
	})
}
