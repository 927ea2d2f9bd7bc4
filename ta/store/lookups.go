package store

import (
	"example.org/ums/keys"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Card returns the card of a user who has joined.
func (s *Store) Card(name keys.Name) (target.Card, error) {
	return Read(s, func(tx *tables.Tx) (target.Card, error) { return tx.Card(name) })
}

// Device returns the device with a key, unless it is unknown or revoked.
func (s *Store) Device(key keys.Public) (tables.Device, error) {
	return Read(s, func(tx *tables.Tx) (tables.Device, error) {
		device, ok := tables.Devices.Get(tx.Tx, key[:])
		if !ok {
			return device, tx.NoDevice()
		}
		return device, device.Standing()
	})
}

// Body is what the store has of a large body.
type Body struct {
	tism.Envelope
	// Whole is set once all of it is on disk, and Held while something needs it there.
	Whole, Held bool
}

// Body looks up a TISM that something holds.
func (s *Store) Body(id tism.ID) (Body, error) {
	return Read(s, func(tx *tables.Tx) (Body, error) {
		t, ok := tables.TISMs.Get(tx.Tx, id[:])
		if !ok {
			return Body{}, tx.NoBody()
		}
		return Body{t.Envelope, tables.Whole.Has(tx.Tx, id[:]), tx.BodyHeld(id)}, nil
	})
}

// Charted returns a target that this agent speaks for: one that it keeps, or of
// which it was a home. Strangers must not learn what is merely cached.
func (s *Store) Charted(id target.ID) (*tables.Target, error) {
	return Read(s, func(tx *tables.Tx) (*tables.Target, error) { return tx.Charted(id) })
}

// Peer returns what is remembered of a domain, which may be nothing.
func (s *Store) Peer(domain keys.Domain) (wire.Peer, error) {
	return Read(s, func(tx *tables.Tx) (wire.Peer, error) { return tx.Peer(domain), nil })
}

// Target returns a target that is here, at home or cached.
func (s *Store) Target(id target.ID) (*tables.Target, error) {
	return Read(s, func(tx *tables.Tx) (*tables.Target, error) { return tx.Target(id) })
}

// Home returns a target whose home is here.
func (s *Store) Home(id target.ID) (*tables.Target, error) {
	return Read(s, func(tx *tables.Tx) (*tables.Target, error) { return tx.Home(id) })
}

// TISM returns one that something holds.
func (s *Store) TISM(id tism.ID) (tism.TISM, error) {
	return Read(s, func(tx *tables.Tx) (tism.TISM, error) {
		t, ok := tables.TISMs.Get(tx.Tx, id[:])
		if !ok {
			return t, tx.NoBody()
		}
		return t, nil
	})
}
