package store

import (
	"example.org/ums/keys"
	"example.org/ums/target"
)

// Itineraries returns the moves of each account that has moved here, or away.
func (s *Store) Itineraries() (map[keys.Name]target.Moves, error) {
	return read(s, func(tx *tx) (map[keys.Name]target.Moves, error) {
		all := map[keys.Name]target.Moves{}
		for key, i := range itineraries.Scan(tx.Tx, everything) {
			all[keys.Name(key[:len(key)-1])] = i.Moves
		}
		return all, nil
	})
}
