package ua

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"strings"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// slot tells the deliveries of one message apart: a time, then random bytes.
type slot [16]byte

func newSlot(now tism.Time) slot {
	var sl slot
	rand.Read(sl[copy(sl[:], now.Bytes()):])
	return sl
}

// since returns when the delivery was made.
func (sl slot) since() tism.Time { return tism.Time(binary.BigEndian.Uint64(sl[:])) }

func (sl slot) key(message tism.ID) kv.Key { return kv.Join(message[:], sl[:]) }

// note is what any of the user's devices needs to make sense of an outcome.
// It travels sealed, as the post's memo.
type note struct {
	Message tism.ID      `cbor:"1,keyasint"`
	Slot    slot         `cbor:"2,keyasint"`
	To      string       `cbor:"3,keyasint,omitempty"`
	Address keys.Address `cbor:"4,keyasint,omitempty"`
	Target  target.ID    `cbor:"5,keyasint,omitzero"`
	Subject string       `cbor:"6,keyasint,omitempty"`
	// Silent marks what the user did not write, and is not told about.
	Silent bool `cbor:"7,keyasint,omitempty"`
}

func (n note) key() kv.Key { return n.Slot.key(n.Message) }

// delivery is one message on its way to one target.
type delivery struct {
	note `cbor:"1,keyasint"`

	Status wire.Status `cbor:"2,keyasint"`
	Reason *wire.Error `cbor:"3,keyasint,omitempty"`
	// Reported is the agent's time of the status.
	Reported tism.Time `cbor:"4,keyasint,omitempty"`
	// Own marks a copy for the user's own target, of which no outcome comes.
	Own bool `cbor:"5,keyasint,omitempty"`

	// Until the way to the recipient is known, these say how to make the entry.
	Key      tism.Key      `cbor:"6,keyasint,omitzero"`
	Invite   target.Invite `cbor:"7,keyasint,omitzero"`
	PassedOn bool          `cbor:"8,keyasint,omitempty"`

	// From then until it is settled, these are what is sent, and sent again.
	Entry *target.Entry `cbor:"9,keyasint,omitempty"`
	Home  keys.Domain   `cbor:"10,keyasint,omitempty"`
	// EntryID is also known of what another device sent.
	EntryID target.EntryID `cbor:"11,keyasint,omitzero"`
}

func (d delivery) shown() bool { return !d.Own && !d.Silent }

func (d delivery) recipient() recipient { return recipient{d.To, d.Address, d.Invite} }

// saveDelivery stores a delivery, and keeps its TISM for as long as it may have
// to be sent.
func (s *session) saveDelivery(d delivery) {
	key := d.key()
	if d.Status == wire.Local {
		unsent.Put(s.Tx, key, kv.Mark{})
	} else {
		unsent.Delete(s.Tx, key)
	}
	if d.Status.Settled() {
		d.Key, d.Invite, d.Entry = tism.Key{}, target.Invite{}, nil
		if unsettled.Has(s.Tx, key) {
			unsettled.Delete(s.Tx, key)
			s.dropTISM(d.Message)
		}
	}
	if d.Status == wire.Delivered && !d.shown() {
		deliveries.Delete(s.Tx, key)
	} else {
		deliveries.Put(s.Tx, key, d)
	}
}

// addDelivery puts a message in the outbox, and makes its entry if it can.
func (s *session) addDelivery(message sealed, d delivery) slot {
	const maxSubject = 200
	subject := message.summary.Subject
	d.Slot = newSlot(s.agent.now())
	d.Message, d.Subject = message.id, strings.ToValidUTF8(subject[:min(len(subject), maxSubject)], "")
	d.Status, d.Key, d.PassedOn = wire.Local, message.key, message.passedOn
	s.keepTISM(message.id, message.tism)
	unsettled.Put(s.Tx, d.key(), kv.Mark{})
	if d.Entry == nil {
		s.address(&d, message.tism)
	}
	s.saveDelivery(d)
	return d.Slot
}

// address makes a delivery's entry, once and for all, if the way is known.
func (s *session) address(d *delivery, t *tism.TISM) {
	to, home, ok := s.wayTo(d.recipient())
	if !ok {
		return
	}
	reply, err := s.replyRoute(d.Address)
	s.Fail(err)
	item, err := s.agent.post(to, sealed{tism: t, key: d.Key, passedOn: d.PassedOn}, target.Box{Reply: reply})
	if s.Fail(err); err == nil {
		d.Entry, d.EntryID, d.Home, d.Target, d.Reason = &item.Entry, item.Entry.ID(), home, to.ID, nil
	}
}

// enqueue makes the deliveries of a message: the user's own copy of a new one,
// and one for each recipient.
func (s *session) enqueue(message sealed, to recipients) ([]slot, error) {
	var slots []slot
	if !message.passedOn {
		own, err := s.keepOwn(message, target.Box{Recipients: labels(to.all)})
		if err != nil {
			return nil, err
		}
		slots = append(slots, own)
	}
	for _, r := range to.all {
		if r.address != "" && !s.agent.SendOnly() && s.contact(r.address).Standing == Stranger {
			s.admitRequests(r.address)
		}
		d := delivery{note: note{To: r.label, Address: r.address}, Invite: r.invite}
		if err := to.waiting[r]; err != nil {
			d.Reason = wire.AsError(err)
		}
		slots = append(slots, s.addDelivery(message, d))
	}
	return slots, nil
}

// labels names recipients, as many as a box has room for.
func labels(all []recipient) []string {
	var named []string
	room := target.MaxBox / 2
	for i, r := range all {
		if room -= len(r.label); room < 0 {
			return append(named, fmt.Sprintf("and %d more", len(all)-i))
		}
		named = append(named, r.label)
	}
	return named
}

// keepOwn files a message of the user's in their own target: here at once, and
// through the outbox for their other devices.
func (s *session) keepOwn(message sealed, box target.Box) (slot, error) {
	a := s.agent
	item, err := a.post(a.own, message, box)
	if err != nil {
		return slot{}, err
	}
	if !a.SendOnly() && s.enter(item, message.id) {
		opened, err := message.tism.Open(message.key)
		if err != nil {
			return slot{}, err
		}
		box.Key = message.key
		s.receive(held{Access: a.own, home: a.domain()}, item, target.Post{Opened: opened, Box: box, Sender: opened.Author}, nil)
	}
	return s.addDelivery(message, delivery{Own: true, Entry: &item.Entry, Home: a.domain()}), nil
}

func (a *Agent) memoCipher() keys.Cipher { return a.ring.Voice.Cipher("memo") }

// asPost returns a delivery as the agent takes it.
func (s *session) asPost(d delivery) wire.Post {
	item, ok := s.item(*d.Entry)
	if !ok {
		s.Fail(fmt.Errorf("the outbox has lost message %s", d.Message))
	}
	post := wire.Post{Item: item, Home: d.Home}
	if !d.Own {
		post.Memo = s.agent.memoCipher().Seal(codec.Encode(d.note), d.EntryID[:])
	}
	return post
}

func (a *Agent) openMemo(outcome wire.Outcome) (note, error) {
	var n note
	plain, err := a.memoCipher().Open(outcome.Memo, outcome.Entry[:])
	if err == nil {
		err = codec.DecodeLoose(plain, &n)
	}
	return n, err
}
