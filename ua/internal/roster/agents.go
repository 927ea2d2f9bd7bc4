package roster

import (
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Agents returns the domains of a target's members, as many as can be told of a move.
func (tx Tx) Agents(id target.ID) (domains []keys.Domain) {
	for _, seat := range tx.Seats(id) {
		domains = append(domains, seat.Address.Domain())
	}
	slices.Sort(domains)
	domains = slices.Compact(domains)
	return domains[:min(len(domains), wire.MaxCorrespondents)]
}
