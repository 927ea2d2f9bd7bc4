package target

import "example.org/ums/keys"

// Descent is the word of a target's owner key on which target succeeds it.
type Descent struct {
	From      ID             `cbor:"1,keyasint"`
	Signature keys.Signature `cbor:"2,keyasint"`
}

// Beget names the target's successor.
func (a *Access) Beget(successor ID) (Descent, error) {
	if !a.Owns() {
		return Descent{}, ErrNotOwner
	}
	return Descent{a.ID, a.owner().Sign("descent", successor[:])}, nil
}

// Verify checks that successor follows the target that d describes.
func (s Descent) Verify(d *Descriptor, successor ID) error {
	if s.From != d.ID() {
		return mismatch("the successor of another target")
	}
	return d.Owner.Verify("descent", successor[:], s.Signature)
}

// Past lets whoever reads a successor read the target that it follows. Keys thus
// open a chain backwards, and never forwards.
type Past struct {
	Read keys.Secret `cbor:"1,keyasint"`
	Home keys.Domain `cbor:"2,keyasint"`
	// Final is that target's [FinalHash], whatever policy a server shows for it.
	Final keys.Hash `cbor:"3,keyasint"`
}

// Past returns the way back to a target that ended with a policy.
func (a *Access) Past(final Policy) Past { return Past{a.Read, final.Home, final.Final} }

// Predecessor opens for reading the target that d describes, if its owner key
// says that successor, whose title this is, follows it.
func (t Title) Predecessor(d Descriptor, successor ID) (*Access, error) {
	if t.Past.Read.IsZero() || t.Past.Final == (keys.Hash{}) {
		return nil, mismatch("a title that leads to no earlier target")
	}
	if err := t.Follows.Verify(&d, successor); err != nil {
		return nil, err
	}
	return Unlock(d, Secrets{Read: t.Past.Read})
}
