package target

import (
	"errors"
	"fmt"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

// MaxLease bounds a sealed lease.
const MaxLease = 1024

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
}

type signedStay struct {
	Stay      stay           `cbor:"1,keyasint"`
	Signature keys.Signature `cbor:"2,keyasint"`
}

// SealLease says that member is online now.
func (a *Access) SealLease(member keys.Speaker, now tism.Time) (SealedLease, error) {
	if !a.Reads() {
		return nil, ErrNotReader
	}
	s := stay{Version: keys.Current, Target: a.ID, Time: now, Member: member.Certificate}
	return a.Read.Cipher("lease").Seal(codec.Encode(signedStay{s, member.Sign("lease", codec.Encode(s))}), a.ID[:]), nil
}

// OpenLease returns who signed a lease; the certificate is the reader's to judge.
// It allows for clocks as admission does, which bounds how long anyone can replay one.
func (a *Access) OpenLease(lease SealedLease, now tism.Time) (keys.Certificate, error) {
	if !a.Reads() {
		return keys.Certificate{}, ErrNotReader
	}
	plain, err := a.Read.Cipher("lease").Open(lease, a.ID[:])
	if err != nil {
		return keys.Certificate{}, err
	}
	var signed signedStay
	if err := codec.Decode(plain, &signed); err != nil {
		return keys.Certificate{}, fmt.Errorf("lease: %w", err)
	}
	s := signed.Stay
	switch {
	case s.Target != a.ID || s.Version.Check() != nil:
		err = mismatch("a lease for another target")
	case s.Time < now.Add(-MaxAhead) || s.Time > now.Add(MaxAhead):
		err = ErrLapsed
	default:
		err = s.Member.Identity.Signing.Verify("lease", codec.Encode(s), signed.Signature)
	}
	if err != nil {
		return keys.Certificate{}, err
	}
	return s.Member, nil
}
