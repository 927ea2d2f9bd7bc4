package wire

import (
	"example.org/ums/keys"
	"example.org/ums/target"
)

// The operator's operations on the addresses at which users have mail.
var (
	// AddDomain gives every user their name at one more domain.
	AddDomain = Op[keys.Domain, Nothing]{"domain-add", quick}
	// Domains returns the agent's domains, its own first.
	Domains = Op[Nothing, []keys.Domain]{"domain-ls", quick}
	// RemoveDomain undoes AddDomain.
	RemoveDomain = Op[keys.Domain, Nothing]{"domain-rm", quick}
	// Share makes a shared address, or gives it other members.
	Share = Op[Shared, Nothing]{"address-add", quick}
	// Shares returns one page of shared addresses, after the one named.
	Shares = Op[Alias, []Shared]{"address-ls", quick}
	// Unshare removes a shared address.
	Unshare = Op[Alias, Nothing]{"address-rm", quick}
	// Resolve returns the users who get the mail for an address. It gives
	// [Denied] for a domain that is not the agent's, and [NotFound] for a name
	// that is nobody's.
	Resolve = Op[keys.Address, Residents]{"resolve", quick}
)

// Postmaster is the name that every domain must have (RFC 5321 section 4.5.1).
const Postmaster keys.Name = "postmaster"

// Alias names a shared address.
type Alias struct {
	Name keys.Name `cbor:"1,keyasint"`
	// Domain is empty for the name at all of the agent's domains.
	Domain keys.Domain `cbor:"2,keyasint,omitempty"`
}

func (a Alias) String() string {
	if a.Domain == "" {
		return string(a.Name)
	}
	return string(a.Name.At(a.Domain))
}

// Check refuses an alias that is not spelled as package keys spells names.
func (a Alias) Check() error {
	if a.Domain == "" {
		return a.Name.Check()
	}
	return a.Name.At(a.Domain).Check()
}

// Shared is an address whose mail goes to each of its members, any of whom may
// send as it.
type Shared struct {
	Alias   `cbor:"1,keyasint"`
	Members []keys.Name `cbor:"2,keyasint"`
}

// Residents are the users behind one address.
type Residents struct {
	// Users leaves out those who have not joined, and so may be empty.
	Users []Resident `cbor:"1,keyasint"`
	// Crowded says that the disk is down to its headroom.
	Crowded bool `cbor:"2,keyasint,omitempty"`
}

// Resident is a user who has joined.
type Resident struct {
	Name keys.Name `cbor:"1,keyasint"`
	// Inbox is the target on their card.
	Inbox target.ID `cbor:"2,keyasint"`
	// Room is how many more bytes of internet mail their quota takes.
	Room int64 `cbor:"3,keyasint"`
	// Moved says that their account has left, so that neither of those counts.
	Moved bool `cbor:"4,keyasint,omitempty"`
}
