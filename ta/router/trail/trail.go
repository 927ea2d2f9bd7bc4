// Package trail lays and follows the ways back through the tree, and keeps no state.
//
// A trail starts as [Blank] noise. Each agent that it passes pushes a slot, sealed under
// its own key, that says where the trail came from, and drops the last slot. Going back,
// each pops its slot and adds noise at the end. So a trail has one size, and to everyone
// else a slot is like noise: it tells neither who wrote it nor how many have.
package trail

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// Seat is an end of trails: a session, or something lasting that stands for an account.
type Seat struct {
	Account keys.Name
	ID      wire.Session
}

// Step is where a trail goes on from one agent: to a Seat there, or else to the agent
// whose key is Peer.
type Step struct {
	Seat Seat
	Peer keys.Public
}

// Ends reports whether the step is to a seat.
func (s Step) Ends() bool { return s.Seat != Seat{} }

// slot is what is sealed. Whither has a peer's key, or an account's name and zeros.
type slot struct {
	Until   int64
	Session wire.Session
	Whither [64]byte
}

// Marker writes and reads the slots of one agent.
type Marker struct{ peers, seats keys.Cipher }

// NewMarker returns the marker of an agent's secret.
func NewMarker(secret keys.Secret) Marker {
	return Marker{peers: secret.Cipher("trail to peer"), seats: secret.Cipher("trail to seat")}
}

// Blank returns a trail that leads nowhere.
func Blank() (t wire.Trail) {
	rand.Read(t[:])
	return t
}

// Push returns a trail that takes one step and then follows t, for [wire.TrailTerm].
func (m Marker) Push(t wire.Trail, step Step, now time.Time) (longer wire.Trail) {
	s, cipher := slot{Until: now.Add(wire.TrailTerm).Unix(), Session: step.Seat.ID}, m.peers
	if step.Ends() {
		cipher = m.seats
		copy(s.Whither[:], step.Seat.Account)
	} else {
		copy(s.Whither[:], step.Peer[:])
	}
	plain, _ := binary.Append(nil, binary.BigEndian, s) // A slot's size is fixed.
	copy(longer[:], cipher.Seal(plain, nil))
	copy(longer[wire.TrailSlotSize:], t[:])
	return longer
}

// Pop reverses Push. It fails with [wire.NotFound] for a trail whose first slot is
// not this agent's, and with [wire.Expired] for one that is too old.
func (m Marker) Pop(t wire.Trail, now time.Time) (step Step, rest wire.Trail, _ error) {
	s, ends := open(m.seats, t)
	if ends {
		step.Seat = Seat{keys.Name(bytes.TrimRight(s.Whither[:], "\x00")), s.Session}
	} else if s, _ = open(m.peers, t); s != (slot{}) {
		copy(step.Peer[:], s.Whither[:])
	} else {
		return step, rest, wire.NotFound
	}
	if now.Unix() > s.Until {
		return Step{}, rest, wire.Expired
	}
	rand.Read(rest[copy(rest[:], t[wire.TrailSlotSize:]):])
	return step, rest, nil
}

func open(cipher keys.Cipher, t wire.Trail) (s slot, ok bool) {
	plain, err := cipher.Open(t[:wire.TrailSlotSize], nil)
	if err == nil {
		_, err = binary.Decode(plain, binary.BigEndian, &s)
	}
	return s, err == nil
}
