package people

import (
	"slices"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

// One root key at two addresses is the sign of a move whose notice has not come.
const (
	sightings kv.Table[keys.Address] = "sightings" // blinded root key, blinded address
	inquiries kv.Table[inquiry]      = "inquiries" // blinded address
)

const (
	// maxDoubles bounds the addresses at which one key is looked for.
	maxDoubles = 16
	// inquireFor is how long an agent that does not answer is asked again.
	inquireFor = 30 * 24 * time.Hour
)

// inquiry is an address whose agent is to be asked who has it, and where they are.
type inquiry struct {
	Address keys.Address `cbor:"1,keyasint"`
	Since   tism.Time    `cbor:"2,keyasint"`
	Next    tism.Time    `cbor:"3,keyasint,omitempty"`
}

func (tx Tx) doubles(root keys.Public) []keys.Address {
	return sightings.Values(tx.DB, kv.Range{Prefix: tx.Blind(string(root[:])), Limit: maxDoubles})
}

// Sight notes, on this device, that an address has shown a root key.
func (tx Tx) Sight(address keys.Address, root keys.Public) {
	key := kv.Join(tx.Blind(string(root[:])), tx.Blind(string(address)))
	if sightings.Has(tx.DB, key) || root == tx.Self.Root() {
		return
	}
	if others := tx.doubles(root); len(others) < maxDoubles {
		sightings.Put(tx.DB, key, address)
		for _, other := range others {
			tx.inquire(other)
			tx.inquire(address)
		}
	}
}

func (tx Tx) inquire(address keys.Address) {
	inquiries.Put(tx.DB, tx.Blind(string(address)), inquiry{Address: address, Since: tx.Now})
}

// Shuns reports whether a signer is blocked. Until the user decides about an address,
// a block on its key at any other counts, so that withholding a notice gains nothing.
func (tx Tx) Shuns(c keys.Certificate) bool {
	if standing := tx.Standing(c.Address); standing != Stranger {
		return standing == Blocked
	}
	return slices.ContainsFunc(tx.doubles(c.Identity.Root), func(other keys.Address) bool {
		pin, pinned := tx.Pinned(other)
		return other != c.Address && (!pinned || pin == c.Identity.Root) && tx.Standing(other) == Blocked
	})
}

// Inquiries returns some of the addresses that are due to be asked about.
func (tx Tx) Inquiries(limit int) (due []keys.Address) {
	for _, i := range inquiries.Scan(tx.DB, kv.Range{}) {
		if i.Next <= tx.Now && len(due) < limit {
			due = append(due, i.Address)
		}
	}
	return due
}

// Explained reports whether an address is pinned, and all that share its key are known
// to be one person's.
func (tx Tx) Explained(address keys.Address) bool {
	pin, pinned := tx.Pinned(address)
	present := tx.Present(address)
	return pinned && !slices.ContainsFunc(tx.doubles(pin), func(other keys.Address) bool { return tx.Present(other) != present })
}

// Inquired ends an inquiry or, if it got no answer, puts it off for as long as it has lasted.
func (tx Tx) Inquired(address keys.Address, answered bool) {
	key := tx.Blind(string(address))
	i, open := inquiries.Get(tx.DB, key)
	if age := tx.Now.Sub(i.Since); open && !answered && age < inquireFor {
		i.Next = tx.Now.Add(max(age, time.Minute))
		inquiries.Put(tx.DB, key, i)
	} else {
		inquiries.Delete(tx.DB, key)
	}
}
