// Package alias defines a stable address that leads to others, after the triggers of i3.
//
// Three signatures make one. The agent of its domain gives the name to a root key, in a
// [Deed]. That owner says where it leads, in a [Pointing]. The agent that has the owner's
// account, its keeper, signs the directory's record of both, which it does only for an
// enrolled device. So no agent can re-point an alias, and no revoked device can either.
// [Read] checks all three.
package alias

import (
	"cmp"
	"fmt"
	"slices"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire/record"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Key returns where the directory has an alias.
func Key(address keys.Address) record.Key { return record.Space("alias").Key(string(address)) }

// Claim says whose a name is.
type Claim struct {
	Version keys.Version `cbor:"0,keyasint"`
	Address keys.Address `cbor:"1,keyasint"`
	Root    keys.Public  `cbor:"2,keyasint"`
	Issuer  keys.Public  `cbor:"3,keyasint"`
	// Moves is how often the owner's account had moved by then.
	Moves int `cbor:"4,keyasint,omitempty"`
}

// Deed is a claim that the agent of the name's domain has signed.
type Deed struct {
	Claim     `cbor:"1,keyasint"`
	Signature keys.Signature `cbor:"2,keyasint"`
}

// Grant makes a deed.
func (c Claim) Grant(issuer keys.Signer) Deed {
	c.Version, c.Issuer = keys.Current, issuer.Public()
	return Deed{c, issuer.Sign("alias deed", codec.Encode(c))}
}

// Alias is one version of an alias.
type Alias struct {
	Deed     Deed `cbor:"1,keyasint"`
	Pointing `cbor:"2,keyasint"`
	// Moves are those of the owner's account since the deed, and lead to the keeper.
	Moves target.Moves `cbor:"3,keyasint,omitempty"`
}

// Keeper returns the key of the one agent that may vouch for this version.
func (a Alias) Keeper() keys.Public { return cmp.Or(a.Moves.Last().To.Agent, a.Deed.Issuer) }

// Verify checks every signature in it, and that its parts belong together.
func (a Alias) Verify() error {
	deed := a.Deed
	if deed.Address != a.Address || deed.Root != a.Owner.Root || deed.Moves < 0 || deed.Moves > target.MaxMoves {
		return fmt.Errorf("%w: the deed is for another name or owner", target.ErrMismatch)
	}
	agent := deed.Issuer
	for i, n := range a.Moves {
		if n.Identity.Root != deed.Root || n.Serial != deed.Moves+i+1 || n.From.Agent != agent {
			return fmt.Errorf("%w: the moves do not lead on from the deed", target.ErrMismatch)
		}
		if err := n.Verify(); err != nil {
			return err
		}
		agent = n.To.Agent
	}
	return cmp.Or(deed.Version.Check(), deed.Issuer.Verify("alias deed", codec.Encode(deed.Claim), deed.Signature), a.Pointing.Verify())
}

// Rank orders one owner's versions. Whoever has replaced keys, or the say at an agent
// that the owner has left, cannot outbid a later version by a higher serial.
type Rank struct {
	Generation keys.Generation `cbor:"1,keyasint"`
	Moves      int             `cbor:"2,keyasint,omitempty"`
	Serial     tism.Time       `cbor:"3,keyasint"`
}

// Rank returns that of this version.
func (a Alias) Rank() Rank { return Rank{a.Owner.Generation, a.Deed.Moves + len(a.Moves), a.Serial} }

// Before reports whether the other supersedes it.
func (r Rank) Before(other Rank) bool {
	return cmp.Or(cmp.Compare(r.Generation, other.Generation), cmp.Compare(r.Moves, other.Moves), cmp.Compare(r.Serial, other.Serial)) < 0
}

// Record returns the alias as its keeper vouches for it.
func (a Alias) Record(keeper keys.Signer) record.Record {
	return record.Content{Slot: record.Slot{Key: Key(a.Address), Form: record.Signed}, Value: codec.Encode(a), Keeper: keeper.Public()}.Sign(keeper)
}

// Read returns the alias in a record, if that is whole, stands now, is from its keeper,
// and has a deed from one of the keys of its domain. It remains for the reader to judge
// the owner's root key, and to refuse a version before one that they have seen.
func Read(l record.Leased, address keys.Address, issuers []keys.Public, now tism.Time) (Alias, error) {
	var a Alias
	if err := codec.Decode(l.Record.Value, &a); err != nil {
		return Alias{}, err
	}
	var err error
	switch slot := l.Record.Slot; {
	case a.Address != address || slot.Key != Key(address) || slot.Form != record.Signed:
		err = fmt.Errorf("%w: it is the record of another name", target.ErrMismatch)
	case !slices.Contains(issuers, a.Deed.Issuer):
		err = fmt.Errorf("%w: its deed is not from the server of %s", target.ErrMismatch, address.Domain())
	case slot.Signer != a.Keeper():
		err = fmt.Errorf("%w: it is not from its owner's server", target.ErrMismatch)
	case !l.Stands(now):
		err = fmt.Errorf("its lease has ended")
	default:
		err = cmp.Or(l.Verify(), a.Verify())
	}
	if err != nil {
		return Alias{}, err
	}
	return a, nil
}
