package reports

import (
	"errors"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
)

// Overview counts what the store has.
func Overview(s *store.Store) (wire.Overview, error) {
	free, diskErr := s.Free()
	overview, err := store.Read(s, func(tx *tables.Tx) (wire.Overview, error) {
		all := kv.Range{}
		o := wire.Overview{
			Users:      tables.Accounts.Count(tx.Tx, all),
			Targets:    tables.Targets.Count(tx.Tx, all),
			Queued:     tables.Queue.Count(tx.Tx, all),
			Cached:     tx.Used(tables.CachePayer),
			Free:       free,
			Offer:      tx.Offer,
			OfferTaken: tx.OfferTaken(),
		}
		for _, peer := range tables.Peers.Scan(tx.Tx, all) {
			if len(peer.Endpoints) > 0 || peer.IsPinned() {
				o.Peers++
			}
		}
		for key, used := range tables.Usage.Scan(tx.Tx, all) {
			if tables.Payer(key).Account() != "" {
				o.Used += used
			}
		}
		return o, nil
	})
	return overview, errors.Join(diskErr, err)
}
