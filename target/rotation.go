package target

import (
	"cmp"
	"slices"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
)

// Frozen reports whether the homes that have taken a closed policy meet every
// quorum. No further post can then be delivered, and the union of their lists
// has every post that was.
func (t Terms) Frozen(closed []keys.Domain) bool {
	return t.countHomes(closed) > len(t.Homes())-t.Quorum
}

// FinalHash returns the hash of the union of the frozen homes' posts, for
// [Terms.Final]. Removals are left out, since they go on after a close.
func FinalHash(lists ...[]EntryID) keys.Hash {
	union := slices.Concat(lists...)
	slices.SortFunc(union, EntryID.Compare)
	hasher := keys.NewHasher("final list")
	for _, id := range slices.Compact(union) {
		hasher.Add(id[:])
	}
	return hasher.Sum()
}

// Succession is the invite to a closed target's successor, sealed to one member.
type Succession struct {
	Version keys.Version `cbor:"0,keyasint"`
	Target  ID           `cbor:"1,keyasint"`
	Invite  []byte       `cbor:"2,keyasint"`
}

// Handover is a succession signed by the closed target's owner key.
type Handover struct {
	Succession `cbor:"1,keyasint"`
	Signature  keys.Signature `cbor:"2,keyasint"`
}

// HandOver invites the holder of a sealing key to the target's successor.
func (a *Access) HandOver(successor Invite, member keys.Recipient) (Handover, error) {
	if !a.Owns() {
		return Handover{}, ErrNotOwner
	}
	if err := successor.Check(); err != nil {
		return Handover{}, err
	}
	sealed, err := member.Seal("successor", codec.Encode(successor), a.ID[:])
	if err != nil {
		return Handover{}, err
	}
	succession := Succession{Version: keys.Current, Target: a.ID, Invite: sealed}
	return Handover{succession, a.owner().Sign("handover", codec.Encode(succession))}, nil
}

// Open returns the successor of the target that d describes, to the member for
// whom it was sealed.
func (h Handover) Open(d *Descriptor, member keys.Opener) (Invite, error) {
	if h.Target != d.ID() {
		return Invite{}, mismatch("a handover of another target")
	}
	if err := cmp.Or(h.Version.Check(), d.Owner.Verify("handover", codec.Encode(h.Succession), h.Signature)); err != nil {
		return Invite{}, err
	}
	plain, err := member.Open("successor", h.Invite, h.Target[:])
	if err != nil {
		return Invite{}, err
	}
	var invite Invite
	if err := codec.Decode(plain, &invite); err != nil {
		return Invite{}, err
	}
	return invite, invite.Check()
}

func (t Terms) countHomes(among []keys.Domain) int {
	return len(slices.DeleteFunc(t.Homes(), func(home keys.Domain) bool { return !slices.Contains(among, home) }))
}
