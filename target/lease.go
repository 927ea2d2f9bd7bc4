package target

import (
	"errors"
	"fmt"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

// MaxLease bounds a sealed lease.
const MaxLease = 1280

// ErrLapsed marks a lease that says nothing about the present.
var ErrLapsed = errors.New("the lease has lapsed")

// SealedLease tells a target's readers, and nobody else, that one of them is online.
type SealedLease []byte

// stay is what a member signs: they are in the target at this time.
type stay struct {
	Version keys.Version     `cbor:"0,keyasint"`
	Target  ID               `cbor:"1,keyasint"`
	Time    tism.Time        `cbor:"2,keyasint"`
	Member  keys.Certificate `cbor:"3,keyasint"`
	Away    string           `cbor:"4,keyasint,omitempty"`
}

type signedStay struct {
	Stay      stay           `cbor:"1,keyasint"`
	Signature keys.Signature `cbor:"2,keyasint"`
}

// Lease is what an opened one says. The certificate is the reader's to judge.
type Lease struct {
	Member keys.Certificate
	// Away is why the member is not attending, if they have said so.
	Away string
}

// SealLease says that member is online now.
func (a *Access) SealLease(member keys.Speaker, away string, now tism.Time) (SealedLease, error) {
	if !a.Reads() {
		return nil, ErrNotReader
	}
	if err := CheckAway(away); err != nil {
		return nil, err
	}
	s := stay{Version: keys.Current, Target: a.ID, Time: now, Member: member.Certificate, Away: away}
	return a.Read.Cipher("lease").Seal(codec.Encode(signedStay{s, member.Sign("lease", codec.Encode(s))}), a.ID[:]), nil
}

// OpenLease returns what a lease says. It allows for clocks as admission does, which
// bounds how long anyone can replay one.
func (a *Access) OpenLease(lease SealedLease, now tism.Time) (Lease, error) {
	if !a.Reads() {
		return Lease{}, ErrNotReader
	}
	plain, err := a.Read.Cipher("lease").Open(lease, a.ID[:])
	if err != nil {
		return Lease{}, err
	}
	var signed signedStay
	if err := codec.Decode(plain, &signed); err != nil {
		return Lease{}, fmt.Errorf("lease: %w", err)
	}
	s := signed.Stay
	switch {
	case s.Target != a.ID || s.Version.Check() != nil:
		err = mismatch("a lease for another target")
	case s.Time < now.Add(-MaxAhead) || s.Time > now.Add(MaxAhead):
		err = ErrLapsed
	case CheckAway(s.Away) != nil:
		err = mismatch("a lease whose away text is not one short line")
	default:
		err = s.Member.Identity.Signing.Verify("lease", codec.Encode(s), signed.Signature)
	}
	if err != nil {
		return Lease{}, err
	}
	return Lease{s.Member, s.Away}, nil
}
