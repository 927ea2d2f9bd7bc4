package wire

import (
	"fmt"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/tism/filter"
)

// The operations by which people are asked, and answer, while they are offline.
var (
	// SetOffer adds one of the account's offers or, without a filter, removes it. It
	// waits a little for the whole tree to route to a new one.
	SetOffer = Op[OfferChange, Nothing]{"about-set", quick}
	// Offers returns the account's offers.
	Offers = Op[Nothing, []Offer]{"about-ls", quick}
	// SendNote returns once a note is on the disk at the end of its trail. Its errors
	// are those of [Retrace].
	SendNote = Op[Sending, Nothing]{"note-send", RelayPatience + 20*time.Second}
	// Notes returns some of the notes that wait for the account, but none in a
	// pigeonhole that is attended.
	Notes = Op[Nothing, []KeptNote]{"note-ls", quick}
	// AttendNotes returns some of the notes in one pigeonhole, waiting a little if there
	// are none. The pigeonhole is then attended for [AttendTerm].
	AttendNotes = Op[Pigeonhole, []KeptNote]{"note-attend", quick}
	// LeaveNotes ends that at once.
	LeaveNotes = Op[Pigeonhole, Nothing]{"note-leave", quick}
	// FileNote exchanges a note for a message, in one commit. If the note no longer
	// waits it does nothing, so a note becomes one message however many devices try.
	FileNote = Op[NoteFiling, Nothing]{"note-file", quick}
	// FindNote returns the memo of a note that was filed, while that can be answered.
	FindNote = Op[NoteID, []byte]{"note-get", quick}
)

// The bounds on offers and notes.
const (
	MaxOffers = 32
	// OfferTerm is how long an offer lasts after the account's last sync.
	OfferTerm = 90 * 24 * time.Hour
	// AttendTerm is how long a device that has died keeps notes from the inbox.
	AttendTerm = 10 * time.Second
	// MaxNotesADay is how many one pigeonhole takes.
	MaxNotesADay = 200
	// MaxNote bounds an encoded [Note], MaxStub a stub, and MaxNoteMemo a memo.
	MaxNote     = 48 << 10
	MaxStub     = 1 << 10
	MaxNoteMemo = 4 << 10
)

// PromiseLabel is that of a promise: a [NoteKey] that an agent has sealed to the key of
// a query, and relayed from the pigeonhole of an offer that the query reaches.
const PromiseLabel keys.Label = "note promise"

// Pigeonhole is where an agent keeps the notes for one offer or one query of an account.
// A device chooses it at random, and it leaves the agent only sealed in a trail.
type Pigeonhole [16]byte

func (p Pigeonhole) String() string { return codec.Text(p[:]) }

// NoteKey is what it takes to seal a note for someone. It does not tell who they are.
type NoteKey struct {
	Key keys.Recipient `cbor:"1,keyasint"`
	// Stub goes back with the note, and lets any of their devices derive the private key.
	Stub []byte `cbor:"2,keyasint"`
}

// Check refuses a key that nothing can be sealed to, or a stub past its bound.
func (k NoteKey) Check() error {
	if len(k.Stub) > MaxStub {
		return Invalid.Errorf("a stub may have %d bytes", MaxStub)
	}
	return Invalid.Wrap(k.Key.Check())
}

// Offer is a person's offer to take questions.
type Offer struct {
	Pigeonhole Pigeonhole    `cbor:"1,keyasint"`
	Filter     filter.Filter `cbor:"2,keyasint,omitzero"`
	Key        NoteKey       `cbor:"3,keyasint,omitzero"`
	// The agent sets the rest. An offer is Stale from the replacing of the account's keys
	// until a device gives it a new one, and meanwhile takes no questions.
	Created tism.Time `cbor:"4,keyasint,omitempty"`
	Until   tism.Time `cbor:"5,keyasint,omitempty"`
	Stale   bool      `cbor:"6,keyasint,omitempty"`
}

// OfferChange with Stale set replaces only the key, and only if the offer is still stale.
type OfferChange Offer

// Note is a question or an answer, as it is relayed.
type Note struct {
	// Nonce is the same in a retry.
	Nonce  keys.Hash `cbor:"1,keyasint"`
	Stub   []byte    `cbor:"2,keyasint"`
	Sealed []byte    `cbor:"3,keyasint"`
}

// NoteID names a note within an account.
type NoteID [10]byte

func (id NoteID) String() string { return codec.Text(id[:]) }

// ParseNoteID reads the form that String writes.
func ParseNoteID(text string) (id NoteID, _ error) {
	if err := codec.ParseTextInto(id[:], text); err != nil {
		return NoteID{}, fmt.Errorf("note id %.80q: %w", text, err)
	}
	return id, nil
}

// KeptNote is a note that waits for a device.
type KeptNote struct {
	Note    `cbor:"1,keyasint"`
	ID      NoteID    `cbor:"2,keyasint"`
	Arrived tism.Time `cbor:"3,keyasint"`
	// Leaver is set in place of the note if the agent itself has made it, of a [Farewell].
	Leaver *Leaver `cbor:"4,keyasint,omitempty"`
}

// Sending is a note with its way: a trail and a pigeonhole, or else a note to answer.
type Sending struct {
	Note `cbor:"1,keyasint"`
	To   *Trail `cbor:"2,keyasint,omitempty"`
	// From is made if need be, lasts as long as the trail to it, and is attended.
	From      Pigeonhole `cbor:"3,keyasint,omitzero"`
	Answering NoteID     `cbor:"4,keyasint,omitzero"`
}

// NoteFiling says what becomes of a note.
type NoteFiling struct {
	ID NoteID `cbor:"1,keyasint"`
	// Item is a post to one of the account's targets. Without it the note is just dropped.
	Item *target.Item `cbor:"2,keyasint,omitempty"`
	// Memo is sealed by the account, and has what it needs to answer.
	Memo []byte `cbor:"3,keyasint,omitempty"`
	// Mark is as in [MarkedItem].
	Mark keys.Hash `cbor:"4,keyasint,omitzero"`
}
