package target

import (
	"cmp"
	"slices"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
)

// Membership says that someone has accepted a private invite.
type Membership struct {
	Version keys.Version     `cbor:"0,keyasint"`
	Target  ID               `cbor:"1,keyasint"`
	Member  keys.Certificate `cbor:"2,keyasint"`
	// Sealing is the key whose hash is in the member's identity.
	Sealing keys.Recipient `cbor:"3,keyasint"`
}

// JoinNotice is a membership signed by the member, and posted to the target as
// a body of type tism.Join. The notices in a target are its roster.
type JoinNotice struct {
	Membership `cbor:"1,keyasint"`
	Signature  keys.Signature `cbor:"2,keyasint"`
}

// NewJoinNotice makes the notice by which member joins a target.
func NewJoinNotice(id ID, member keys.Speaker, sealing keys.Recipient) JoinNotice {
	membership := Membership{Version: keys.Current, Target: id, Member: member.Certificate, Sealing: sealing}
	return JoinNotice{membership, member.Sign("join notice", codec.Encode(membership))}
}

// Verify checks that the member signed the notice, for this target.
func (n JoinNotice) Verify(id ID) error {
	identity := n.Member.Identity
	if n.Target != id || n.Sealing.Hash() != identity.Sealing {
		return mismatch("a join notice for another target or key")
	}
	return cmp.Or(n.Version.Check(), n.Member.Verify(), identity.Signing.Verify("join notice", codec.Encode(n.Membership), n.Signature))
}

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

// HandOver invites one remaining member to the target's successor.
func (a *Access) HandOver(successor Invite, member JoinNotice) (Handover, error) {
	if !a.Owns() {
		return Handover{}, ErrNotOwner
	}
	if err := cmp.Or(successor.Check(), member.Verify(a.ID)); err != nil {
		return Handover{}, err
	}
	sealed, err := member.Sealing.Seal("successor", codec.Encode(successor), a.ID[:])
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
