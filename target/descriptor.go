package target

import (
	"cmp"
	"errors"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

// ID names a target: the hash of its descriptor.
type ID keys.Hash

func (id ID) String() string { return keys.Hash(id).String() }

// Seconds is a length of time. Zero stands for no limit.
type Seconds uint32

// Duration converts to the standard library's type.
func (s Seconds) Duration() time.Duration { return time.Duration(s) * time.Second }

// Lifetime is how long a target keeps things. Its zero value is for ever.
type Lifetime struct {
	// Retention is the age at which an entry is deleted.
	Retention Seconds `cbor:"1,keyasint,omitempty"`
	// Expires is when the whole target is.
	Expires tism.Time `cbor:"2,keyasint,omitempty"`
	// Retractable lets posters take back their posts.
	Retractable bool `cbor:"3,keyasint,omitempty"`
	// Unstored entries reach those who are online, and no disk.
	Unstored bool `cbor:"4,keyasint,omitempty"`
}

// Cut returns the time before which entries have expired, or zero.
func (l Lifetime) Cut(now tism.Time) tism.Time {
	if l.Retention == 0 {
		return 0
	}
	return max(0, now.Add(-l.Retention.Duration()))
}

// Descriptor is what can never change about a target.
type Descriptor struct {
	Version keys.Version `cbor:"0,keyasint"`
	// Owner verifies policies and removals.
	Owner keys.Public `cbor:"1,keyasint"`
	// Post verifies entries.
	Post keys.Public `cbor:"2,keyasint"`
	// List verifies grants.
	List keys.Public `cbor:"3,keyasint"`
	// Readers is what a poster without the read secret seals to.
	Readers  keys.Recipient `cbor:"4,keyasint"`
	Lifetime `cbor:"5,keyasint"`
}

// ID returns the name of the target.
func (d *Descriptor) ID() ID { return ID(keys.Sum("descriptor", codec.Encode(d))) }

// Check refuses a descriptor with a key that cannot do its job.
func (d *Descriptor) Check() error {
	if !d.Expires.Valid() {
		return errors.New("a target with an impossible expiry")
	}
	return cmp.Or(d.Version.Check(), d.Owner.Check(), d.Post.Check(), d.List.Check(), d.Readers.Check())
}

// UnmarshalCBOR accepts only the one encoding of a descriptor that passes Check.
func (d *Descriptor) UnmarshalCBOR(data []byte) error {
	type plain Descriptor
	return codec.DecodeChecked(data, (*plain)(d), d.Check)
}

// Charter is all that a replica knows of a target besides its list.
type Charter struct {
	Descriptor Descriptor `cbor:"1,keyasint"`
	Policy     Policy     `cbor:"2,keyasint"`
}

// ID returns the name of the target, which Verify shows to be true.
func (c *Charter) ID() ID { return c.Policy.Target }

// Verify checks that the policy is for this descriptor, and its owner's.
func (c *Charter) Verify() error {
	if err := cmp.Or(c.Descriptor.Check(), c.Policy.Check()); err != nil {
		return err
	}
	if c.Policy.Target != c.Descriptor.ID() {
		return mismatch("a policy for another target")
	}
	return c.Descriptor.Owner.Verify("policy", codec.Encode(c.Policy.Terms), c.Policy.Signature)
}
