package target

import (
	"cmp"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

// Membership says that someone has accepted a private invite, or has left.
type Membership struct {
	Version keys.Version     `cbor:"0,keyasint"`
	Target  ID               `cbor:"1,keyasint"`
	Member  keys.Certificate `cbor:"2,keyasint"`
	// Sealing is the key whose hash is in the member's identity.
	Sealing keys.Recipient `cbor:"3,keyasint"`
	Rights  Rights         `cbor:"4,keyasint,omitzero"`
	// Time orders one member's notices. The latest counts.
	Time tism.Time `cbor:"5,keyasint,omitempty"`
	Left bool      `cbor:"6,keyasint,omitempty"`
}

// JoinNotice is a membership signed by the member, and sent as a body of type
// tism.Join. The notices for a target are its roster.
type JoinNotice struct {
	Membership `cbor:"1,keyasint"`
	Signature  keys.Signature `cbor:"2,keyasint"`
	// ByPost and ByList are the signatures of the target's own keys, one for each
	// right that is claimed, so that nobody gains a right in a rotation.
	ByPost keys.Signature `cbor:"3,keyasint,omitzero"`
	ByList keys.Signature `cbor:"4,keyasint,omitzero"`
}

// Join makes the notice by which member joins the target with the rights here,
// or leaves it.
func (a *Access) Join(member keys.Speaker, sealing keys.Recipient, now tism.Time, left bool) JoinNotice {
	n := JoinNotice{Membership: Membership{
		Version: keys.Current, Target: a.ID, Member: member.Certificate, Sealing: sealing, Rights: a.Rights(), Time: now, Left: left,
	}}
	content := codec.Encode(n.Membership)
	n.Signature = member.Sign("join notice", content)
	if a.Posts() {
		n.ByPost = a.poster().Sign("join notice", content)
	}
	if a.Reads() {
		n.ByList = a.lister().Sign("join notice", content)
	}
	return n
}

// Verify checks that the member signed the notice for the target that d
// describes, and holds each right that it claims.
func (n JoinNotice) Verify(d *Descriptor) error {
	identity, content := n.Member.Identity, codec.Encode(n.Membership)
	if n.Target != d.ID() || n.Sealing.Hash() != identity.Sealing {
		return mismatch("a join notice for another target or key")
	}
	proof := func(claimed bool, key keys.Public, signature keys.Signature) error {
		if !claimed && signature == (keys.Signature{}) {
			return nil
		}
		return key.Verify("join notice", content, signature)
	}
	return cmp.Or(n.Version.Check(), n.Member.Verify(), identity.Signing.Verify("join notice", content, n.Signature),
		proof(n.Rights.Post, d.Post, n.ByPost), proof(n.Rights.Read, d.List, n.ByList))
}
