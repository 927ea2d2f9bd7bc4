package store

import (
	"errors"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
)

// Overview counts what the store has.
func (s *Store) Overview() (wire.Overview, error) {
	free, diskErr := s.Free()
	overview, err := read(s, func(tx *tx) (wire.Overview, error) {
		all := kv.Range{}
		o := wire.Overview{
			Users:      accounts.Count(tx.Tx, all),
			Targets:    targets.Count(tx.Tx, all),
			Queued:     queue.Count(tx.Tx, all),
			Cached:     tx.used(cachePayer),
			Free:       free,
			Offer:      tx.offer,
			OfferTaken: tx.offerTaken(),
		}
		for _, peer := range peers.Scan(tx.Tx, all) {
			if len(peer.Endpoints) > 0 || peer.IsPinned() {
				o.Peers++
			}
		}
		for key, used := range usage.Scan(tx.Tx, all) {
			if payer(key).account() != "" {
				o.Used += used
			}
		}
		return o, nil
	})
	return overview, errors.Join(diskErr, err)
}
