package target

import (
	"cmp"
	"slices"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
)

// Ruling is what a target's owner tells members in a rotation. It has exactly
// one of the fields after To.
type Ruling struct {
	Version keys.Version `cbor:"0,keyasint"`
	Target  ID           `cbor:"1,keyasint"`
	// To is the one member whom it is for. A part of a final list is for all.
	To keys.Address `cbor:"2,keyasint,omitempty"`

	Move *Move `cbor:"3,keyasint,omitempty"`
	// Dismissal is the final policy, for someone who was kicked.
	Dismissal *Policy    `cbor:"4,keyasint,omitempty"`
	Final     *FinalPart `cbor:"5,keyasint,omitempty"`
	// Offer asks the member to take the target over.
	Offer bool `cbor:"6,keyasint,omitempty"`
	// Roll tells one who has done so of some of its members.
	Roll []Seat `cbor:"7,keyasint,omitempty"`
}

// Move is all that a member needs to go on in a successor, with no look-up.
type Move struct {
	Handover  Handover `cbor:"1,keyasint"`
	Final     Policy   `cbor:"2,keyasint"`
	Successor Charter  `cbor:"3,keyasint"`
	// Dropped has those who were kicked. Only readers are told.
	Dropped []keys.Address `cbor:"4,keyasint,omitempty"`
	// Descent is for an heir, who puts it in the successor's title.
	Descent Descent `cbor:"5,keyasint,omitzero"`
}

// FinalPart has some of the entries whose [FinalHash] is Hash.
type FinalPart struct {
	Hash    keys.Hash `cbor:"1,keyasint"`
	Entries []EntryID `cbor:"2,keyasint"`
}

// Seat is someone's place in a roster.
type Seat struct {
	Member keys.Certificate `cbor:"1,keyasint"`
	Rights Rights           `cbor:"2,keyasint"`
}

// Decree is a ruling signed by the owner key, and sent as a body of type
// tism.Decree. It counts whoever brings it.
type Decree struct {
	Ruling    `cbor:"1,keyasint"`
	Signature keys.Signature `cbor:"2,keyasint"`
}

// Decree signs a ruling as the owner.
func (a *Access) Decree(r Ruling) (Decree, error) {
	if !a.Owns() {
		return Decree{}, ErrNotOwner
	}
	r.Version, r.Target = keys.Current, a.ID
	return Decree{r, a.owner().Sign("decree", codec.Encode(r))}, r.check()
}

func (r Ruling) check() error {
	set := slices.DeleteFunc([]bool{r.Move != nil, r.Dismissal != nil, r.Final != nil, r.Offer, len(r.Roll) > 0}, func(is bool) bool { return !is })
	if len(set) != 1 || (r.To == "") != (r.Final != nil) || r.Final != nil && len(r.Final.Entries) == 0 {
		return mismatch("a decree must say one thing, to one member unless it is a final list")
	}
	return r.Version.Check()
}

// Verify checks that the decree, and each policy in it, is by the owner of the
// target that d describes.
func (e Decree) Verify(d *Descriptor) error {
	if e.Target != d.ID() {
		return mismatch("a decree for another target")
	}
	if err := cmp.Or(e.check(), d.Owner.Verify("decree", codec.Encode(e.Ruling), e.Signature)); err != nil {
		return err
	}
	switch {
	case e.Move != nil:
		return cmp.Or(verifyFinal(d, e.Move.Final), e.Move.Successor.Verify())
	case e.Dismissal != nil:
		return verifyFinal(d, *e.Dismissal)
	}
	return nil
}

func verifyFinal(d *Descriptor, p Policy) error {
	if p.Final == (keys.Hash{}) {
		return mismatch("a rotation without a final list")
	}
	return (&Charter{*d, p}).Verify()
}

// Consent is the answer to an offer: the target that its sender has made to
// take the old one's place, and an invite to that for the old owner.
type Consent struct {
	Version   keys.Version `cbor:"0,keyasint"`
	Target    ID           `cbor:"1,keyasint"`
	Successor Charter      `cbor:"2,keyasint"`
	Invite    Invite       `cbor:"3,keyasint"`
}

// Unlock returns the successor, in which the old owner must be able to post and
// to read, since they pass those rights on.
func (c Consent) Unlock() (*Access, error) {
	if err := cmp.Or(c.Version.Check(), c.Successor.Verify()); err != nil {
		return nil, err
	}
	if c.Invite.Secrets().Rights() != (Rights{Post: true, Read: true}) || c.Successor.Policy.Phase != Open || c.Invite.Target == c.Target {
		return nil, mismatch("a successor that members could not use")
	}
	return Route{c.Invite, c.Successor.Descriptor}.Unlock()
}
