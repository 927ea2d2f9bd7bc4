package outbound

import (
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
)

// Lead returns a place with the homes added that an account's posts have led to.
func Lead(s *store.Store, name keys.Name, place wire.Place) (wire.Place, error) {
	return store.Read(s, func(tx *tables.Tx) (wire.Place, error) {
		if l, _ := tables.Leads.Get(tx.Tx, tables.LeadKey(place.Target, name)); l.Charter != nil {
			place.Mirrors = tables.Union(place.Mirrors, l.Charter.Policy.Homes())
		}
		return place, nil
	})
}
