package ua

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

// Message is what a listing shows. Its texts are a stranger's: escape them.
type Message struct {
	ID     tism.ID
	Folder Folder
	// From signed the message, whatever a From: header inside it says.
	From  keys.Address
	Trust Trust
	// Via posted it here, if that was someone else.
	Via keys.Address
	// To is set on a message that the user sent, and includes blind copies.
	To      []string
	Subject string
	// Preview is the first 200 characters of the text.
	Preview string
	Date    time.Time
	// Size is that of the body, in bytes.
	Size  int64
	Type  tism.Type
	Flags []Flag
}

// Has reports whether the message has a flag.
func (m Message) Has(flag Flag) bool { return slices.Contains(m.Flags, flag) }

// message is an opened TISM, as the cache has it.
type message struct {
	Key    tism.Key         `cbor:"1,keyasint"`
	Head   tism.Head        `cbor:"2,keyasint"`
	Size   int64            `cbor:"3,keyasint"`
	Sender keys.Certificate `cbor:"4,keyasint"`
	// Reply is the sender's offer of a mailbox, until they are accepted.
	Reply      *offer   `cbor:"5,keyasint,omitempty"`
	Recipients []string `cbor:"6,keyasint,omitempty"`
	Received   bool     `cbor:"7,keyasint,omitempty"`
	// Unreadable marks the stand-in for an entry that was refused.
	Unreadable bool `cbor:"8,keyasint,omitempty"`
	// Initial is where it goes while the state log has no filing for it.
	Initial []Folder `cbor:"9,keyasint,omitempty"`
	// Folders is where the index has it.
	Folders []Folder `cbor:"10,keyasint"`
	// Arrival is its key among the arrivals, once it is in a folder but Sent.
	Arrival kv.Key `cbor:"11,keyasint,omitempty"`
}

// addMessage stores a new or changed message, and indexes it.
func (s *session) addMessage(id tism.ID, m message) {
	if old, ok := messages.Get(s.Tx, id[:]); ok {
		s.unshelve(id, old)
	} else {
		prefixes.Put(s.Tx, kv.Key(id.String()), id)
	}
	if m.Folders = slices.Compact(m.Initial); len(m.Folders) == 0 {
		m.Folders = []Folder{Inbox}
	}
	if f, _ := filings.Get(s.state, state.Row(id[:])); len(f.Folders) > 0 {
		m.Folders = f.Folders
	}
	if m.Arrival == nil && (m.Received || m.Unreadable) {
		m.Arrival = s.number()
		arrivals.Put(s.Tx, m.Arrival, id)
	}
	for _, key := range s.shelfKeys(id, m) {
		shelves.Put(s.Tx, key, kv.Mark{})
	}
	messages.Put(s.Tx, id[:], m)
}

func (s *session) unshelve(id tism.ID, m message) {
	for _, key := range s.shelfKeys(id, m) {
		shelves.Delete(s.Tx, key)
	}
}

func (s *session) forgetMessage(id tism.ID) {
	m, ok := messages.Get(s.Tx, id[:])
	if !ok {
		return
	}
	if s.unshelve(id, m); m.Arrival != nil {
		arrivals.Delete(s.Tx, m.Arrival)
	}
	prefixes.Delete(s.Tx, kv.Key(id.String()))
	messages.Delete(s.Tx, id[:])
}

func (s *session) message(id tism.ID) (message, error) {
	m, ok := messages.Get(s.Tx, id[:])
	if !ok {
		return m, noSuchMessage(id.String())
	}
	return m, nil
}

func noSuchMessage(prefix string) error {
	return wire.NotFound.Errorf("you have no message with the id %.64q; `ums ls` shows ids", prefix)
}

// show describes a message as it appears in a folder, or in the last of its own.
func (s *session) show(id tism.ID, in Folder) (Message, error) {
	m, err := s.message(id)
	if err != nil {
		return Message{}, err
	}
	shown := Message{
		ID: id, Folder: in, From: m.Head.Author.Address, Trust: Forged, To: m.Recipients,
		Subject: m.Head.Subject, Preview: m.Head.Preview, Date: cmp.Or(m.Head.Date, id.Time()).Std(),
		Size: m.Size, Type: m.Head.Type, Flags: s.flagsOf(id, m),
	}
	if in == All {
		shown.Folder = m.Folders[len(m.Folders)-1]
	}
	if f, _ := filings.Get(s.state, state.Row(id[:])); f.Verified {
		shown.Trust = Verified
	} else if !m.Unreadable {
		shown.Trust = s.trust(m.Head.Author)
	}
	if m.Sender.Address != shown.From && s.trust(m.Sender) == Verified {
		shown.Via = m.Sender.Address
	}
	return shown, nil
}

// Message describes one message.
func (a *Agent) Message(id tism.ID) (Message, error) {
	return consult(a, func(s *session) (Message, error) { return s.show(id, All) })
}

// Find returns the one message whose ID starts with prefix.
func (a *Agent) Find(prefix string) (tism.ID, error) {
	return consult(a, func(s *session) (tism.ID, error) {
		return unique(prefix, prefixes.Values(s.Tx, kv.Range{Prefix: kv.Key(strings.ToLower(prefix)), Limit: 2}))
	})
}

func unique(prefix string, found []tism.ID) (tism.ID, error) {
	switch {
	case len(found) == 0 || prefix == "":
		return tism.ID{}, noSuchMessage(prefix)
	case len(found) > 1:
		return tism.ID{}, fmt.Errorf("more than one message has an id that starts with %q; give more of it", prefix)
	}
	return found[0], nil
}

func hasPrefix(id, prefix string) bool { return strings.HasPrefix(id, strings.ToLower(prefix)) }
