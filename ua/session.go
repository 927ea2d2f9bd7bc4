package ua

import (
	"encoding/binary"
	"errors"
	"fmt"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

// cacheFormat is the version of the cache's tables.
const cacheFormat = 1

// session is one transaction on the cache. It must not use the network.
type session struct {
	*kv.Tx
	agent *Agent
	lists kv.Lists
	state state.Map
	// dropped has the messages whose large bodies go once this is committed.
	dropped []tism.ID
}

func (a *Agent) newSession(tx *kv.Tx) *session {
	key := a.home.config.Signer.Public()
	shared := state.Map{Tx: tx, Blind: a.ring.Device, Device: state.DeviceTag(key[:]), Now: a.now()}
	return &session{Tx: tx, agent: a, lists: kv.NewLists(tx), state: shared}
}

// view reads the cache.
func view[R any](a *Agent, read func(*session) (R, error)) (R, error) {
	var result R
	err := a.cache.View(func(tx *kv.Tx) (err error) {
		result, err = read(a.newSession(tx))
		return err
	})
	return result, err
}

// update changes the cache, durably.
func (a *Agent) update(change func(*session) error) error {
	var dropped []tism.ID
	return a.cache.Update(func(tx *kv.Tx) error {
		s := a.newSession(tx)
		err := change(s)
		s.lists.Flush()
		for _, id := range s.dropped {
			if !tisms.Has(tx, id[:]) {
				dropped = append(dropped, id)
			}
		}
		return err
	}, func() (err error) {
		for _, id := range dropped {
			err = errors.Join(err, a.bodies.Remove(id))
		}
		return err
	})
}

// change is update for what only a device with the account's keys may do.
func (a *Agent) change(change func(*session) error) error {
	if a.SendOnly() {
		return ErrSendOnly
	}
	return a.update(change)
}

// consult is view for the same.
func consult[R any](a *Agent, read func(*session) (R, error)) (R, error) {
	if a.SendOnly() {
		var zero R
		return zero, ErrSendOnly
	}
	return view(a, read)
}

// blind turns a name into a part of a key that does not show it.
func (s *session) blind(name string) kv.Key {
	blinded := s.agent.ring.Device.Derive("blind", []byte(name))
	return blinded[:16]
}

// progress is how far this device has come.
type progress struct {
	Format  int         `cbor:"1,keyasint"`
	Cursor  wire.Cursor `cbor:"2,keyasint"`
	Witness wire.Cursor `cbor:"3,keyasint"`
	// Repair is set from when the agent is found to have lost some of its
	// history until this device has given back what it can.
	Repair    bool     `cbor:"4,keyasint,omitempty"`
	Endpoints []string `cbor:"5,keyasint,omitempty"`
	// Counter numbers chores and arrivals.
	Counter uint64 `cbor:"6,keyasint,omitempty"`
	// LogWeight is that of the live entries of the state log.
	LogWeight int64 `cbor:"7,keyasint,omitempty"`
	// Tidied is when the cache was last rid of what is stale.
	Tidied tism.Time `cbor:"8,keyasint,omitempty"`
}

func (s *session) progress() progress {
	p, _ := progresses.Get(s.Tx, only)
	return p
}

func (s *session) advance(change func(*progress)) {
	p := s.progress()
	change(&p)
	progresses.Put(s.Tx, only, p)
}

// witness notes a point of the agent's history at which it confirmed a change.
func (s *session) witness(c wire.Cursor) {
	if c.Seq > s.progress().Witness.Seq {
		s.advance(func(p *progress) { p.Witness = c })
	}
}

// number returns a key that sorts after all that it has returned.
func (s *session) number() kv.Key {
	s.advance(func(p *progress) { p.Counter++ })
	return numberKey(s.progress().Counter)
}

func numberKey(n uint64) kv.Key { return binary.BigEndian.AppendUint64(nil, n) }

func (s *session) checkFormat() error {
	switch format := s.progress().Format; format {
	case cacheFormat:
	case 0:
		s.advance(func(p *progress) { p.Format = cacheFormat })
	default:
		return fmt.Errorf("%s has format %d and this ums reads format %d; use the newer ums", cacheFile, format, cacheFormat)
	}
	return nil
}
