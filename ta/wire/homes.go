package wire

import (
	"errors"

	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// FinalList returns a page of the posts that a closed target's final hash stands
// for, in order. A page shorter than [FinalPage] is the last.
var FinalList = Op[FinalRequest, []target.EntryID]{"final-list", quick}

// Removals returns the entries that have removed any of some posts, whose large
// bodies the caller keeps.
var Removals = Op[RemovalsRequest, []target.Item]{"removals", quick}

// RemovalsRequest names up to [MaxItems] posts.
type RemovalsRequest struct {
	Target target.ID        `cbor:"1,keyasint"`
	Posts  []target.EntryID `cbor:"2,keyasint"`
}

// FinalPage is the length of a full page of a final list.
const FinalPage = 4096

// MaxFinal is the longest final list that fits an [EnactRequest].
const MaxFinal = MaxWeight / 48

// FinalRequest asks for the posts after one.
type FinalRequest struct {
	Listing `cbor:"1,keyasint"`
	After   target.EntryID `cbor:"2,keyasint,omitzero"`
}

// MaxFormer bounds the former homes that are remembered of a target.
const MaxFormer = target.MaxMirrors + 1

// Lineage is what those who keep a target know of it beyond its present policy.
type Lineage struct {
	// Owner is the account that has the owner's copy, as Claim shows. They travel
	// only while its agent is not a home.
	Owner keys.Address `cbor:"1,keyasint,omitempty"`
	Claim target.Claim `cbor:"2,keyasint,omitzero"`
	// Former has the homes of earlier policies that have yet to hand over.
	Former []keys.Domain `cbor:"3,keyasint,omitempty"`
	// Copied is the time up to which posts were made under a strategy that gave
	// their large bodies to the homes, who keep those under any later strategy.
	Copied tism.Time `cbor:"4,keyasint,omitempty"`
}

// IsZero reports whether there is nothing to tell.
func (l Lineage) IsZero() bool {
	return l.Owner == "" && l.Claim == target.Claim{} && len(l.Former) == 0 && l.Copied == 0
}

// Verify checks the lineage of a target, as far as it can be.
func (l Lineage) Verify(c *target.Charter) error {
	if len(l.Former) > MaxFormer {
		return errors.New("too many former homes")
	}
	for _, home := range l.Former {
		if err := home.Check(); err != nil {
			return err
		}
	}
	if l.Owner == "" {
		return nil
	}
	if err := l.Owner.Check(); err != nil {
		return err
	}
	return l.Claim.Verify(c, l.Owner)
}
