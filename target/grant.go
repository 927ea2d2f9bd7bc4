package target

import (
	"errors"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

// ErrNoGrant marks a listing that nothing permits.
var ErrNoGrant = errors.New("listing this target takes its read key")

// Permission names who may list a target, and until when.
type Permission struct {
	Version keys.Version `cbor:"0,keyasint"`
	Target  ID           `cbor:"1,keyasint"`
	// Agent is the key of the reader's target agent.
	Agent   keys.Public `cbor:"2,keyasint"`
	Expires tism.Time   `cbor:"3,keyasint"`
}

// Grant is a permission signed by the list key. With it a target agent lists a
// target for one of its users, without being able to read it.
type Grant struct {
	Permission `cbor:"1,keyasint"`
	Signature  keys.Signature `cbor:"2,keyasint"`
}

// Grant lets agent list the target until expires.
func (a *Access) Grant(agent keys.Public, expires tism.Time) (Grant, error) {
	if !a.Reads() {
		return Grant{}, ErrNotReader
	}
	permission := Permission{Version: keys.Current, Target: a.ID, Agent: agent, Expires: expires}
	return Grant{permission, a.lister().Sign("grant", codec.Encode(permission))}, nil
}

// Verify returns an [ErrNoGrant] unless the grant lets agent list the target now.
func (g Grant) Verify(c *Charter, agent keys.Public, now tism.Time) error {
	if !g.InForce(c, now) || g.Agent != agent || g.Version.Check() != nil ||
		c.Descriptor.List.Verify("grant", codec.Encode(g.Permission), g.Signature) != nil {
		return ErrNoGrant
	}
	return nil
}

// InForce is the part of Verify whose answer can change.
func (g Grant) InForce(c *Charter, now tism.Time) bool {
	return c.Policy.Listing == ReadersList && g.Target == c.ID() && g.Expires > now
}

// UnmarshalCBOR accepts only the one encoding of a grant.
func (g *Grant) UnmarshalCBOR(data []byte) error {
	type plain Grant
	return codec.DecodeChecked(data, (*plain)(g), func() error { return g.Version.Check() })
}
