package target

import (
	"cmp"
	"errors"
	"fmt"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

// EntryID names an entry by its time and the hash of its header.
type EntryID tism.ID

func (id EntryID) String() string { return tism.ID(id).String() }

// Time returns the time in the ID.
func (id EntryID) Time() tism.Time { return tism.ID(id).Time() }

// Compare orders IDs as a list does.
func (id EntryID) Compare(other EntryID) int { return tism.ID(id).Compare(tism.ID(other)) }

// Pointer is the part of a header that points at a TISM.
type Pointer struct {
	TISM tism.ID `cbor:"1,keyasint"`
	// Home serves the body where the target's homes take no copy.
	Home keys.Domain `cbor:"2,keyasint"`
	Size int64       `cbor:"3,keyasint"`
	// RemovalHash commits to the secret with which the poster can retract.
	RemovalHash keys.Hash `cbor:"4,keyasint"`
	BoxHash     keys.Hash `cbor:"5,keyasint"`
}

// Header is the part of an entry that replicas read, and keep after a removal.
// It has exactly one of Pointer, Removes and Retracts.
type Header struct {
	Version keys.Version `cbor:"0,keyasint"`
	Target  ID           `cbor:"1,keyasint"`
	Time    tism.Time    `cbor:"2,keyasint"`
	Pointer *Pointer     `cbor:"3,keyasint,omitempty"`
	// Removes lists, in order, the entries that the owner takes out.
	Removes  []EntryID   `cbor:"4,keyasint,omitempty"`
	Retracts *Retraction `cbor:"5,keyasint,omitempty"`
	// Bars extends Removes to every earlier post of a TISM, whoever made it.
	Bars tism.ID `cbor:"6,keyasint,omitzero"`
}

// ID returns the name of the entry.
func (h Header) ID() EntryID {
	return EntryID(tism.NewID(h.Time, keys.Sum("entry", codec.Encode(h))))
}

// Check refuses a header that contradicts itself.
func (h Header) Check() error {
	if err := h.Version.Check(); err != nil {
		return err
	}
	points, removes, retracts := h.Pointer != nil, len(h.Removes) > 0, h.Retracts != nil
	switch {
	case !h.Time.Valid():
		return errors.New("an entry with an impossible time")
	case h.Bars != tism.ID{} && !removes:
		return errors.New("only a removal can bar a message")
	case points && !removes && !retracts:
		return h.checkPointer()
	case removes && !points && !retracts:
		return h.checkRemoves()
	case retracts && !points && !removes:
		return h.checkRetraction()
	}
	return errors.New("an entry must post, remove or retract")
}

func (h Header) checkPointer() error {
	p := h.Pointer
	if created := p.TISM.Time(); !created.Valid() || created > h.Time {
		return errors.New("an entry older than its message")
	}
	if p.Size < 0 || p.Size > tism.MaxSize {
		return tism.ErrTooLarge
	}
	return p.Home.Check()
}

// MaxBox bounds the sealed box of an entry.
const MaxBox = 64 << 10

// Entry is one item of a target's list.
type Entry struct {
	Header `cbor:"1,keyasint"`
	// Signature is the owner key's on Removes, and otherwise the post key's.
	Signature keys.Signature `cbor:"2,keyasint"`
	// Box is a sealed [Box]. Replicas drop it when the entry is removed.
	Box []byte `cbor:"3,keyasint,omitempty"`
}

// Check refuses an entry whose box is not the one that its header names.
func (e *Entry) Check() error {
	if err := e.Header.Check(); err != nil || len(e.Box) == 0 {
		return err
	}
	if len(e.Box) > MaxBox {
		return fmt.Errorf("a box of %d bytes, with its list of recipients; the limit is %d", len(e.Box), MaxBox)
	}
	if e.Pointer == nil || hashBox(e.Box) != e.Pointer.BoxHash {
		return mismatch("an entry with a box that is not its own")
	}
	return nil
}

func hashBox(sealed []byte) keys.Hash { return keys.Sum("box", sealed) }

// Hollow reports whether the entry has lost its box. A replica takes such an
// entry only once it has the removal that explains it.
func (e *Entry) Hollow() bool { return e.Pointer != nil && len(e.Box) == 0 }

// Weight returns about how many bytes a replica needs for the entry.
func (e *Entry) Weight() int64 {
	const header, victim = 512, 128
	return int64(header + victim*len(e.Removes) + len(e.Box))
}

// UnmarshalCBOR accepts only the one encoding of an entry that passes Check.
func (e *Entry) UnmarshalCBOR(data []byte) error {
	type plain Entry
	return codec.DecodeChecked(data, (*plain)(e), e.Check)
}

// Item is an entry with the TISM that it points at, as the two travel.
// A removal and a hollow entry have no TISM.
type Item struct {
	Entry Entry      `cbor:"1,keyasint"`
	TISM  *tism.TISM `cbor:"2,keyasint,omitempty"`
}

// Weight returns about how many bytes the item takes, without a large body.
func (i Item) Weight() int64 {
	if i.TISM == nil {
		return i.Entry.Weight()
	}
	return i.Entry.Weight() + i.TISM.Weight()
}

// Check refuses an item whose TISM is not the one that its entry points at.
func (i Item) Check() error {
	if err := i.Entry.Check(); err != nil {
		return err
	}
	if len(i.Entry.Box) == 0 && i.TISM == nil {
		return nil
	}
	if p := i.Entry.Pointer; len(i.Entry.Box) == 0 || i.TISM == nil || i.TISM.ID() != p.TISM || i.TISM.Size != p.Size {
		return mismatch("an entry with a message that is not its own")
	}
	return i.TISM.Check()
}

// checked returns an item that was just made, unless replicas would refuse it.
func checked(item Item) (Item, error) {
	if err := item.Entry.Check(); err != nil {
		return Item{}, err
	}
	return item, nil
}

// Verify checks all that a replica can: that the item is whole, and signed for
// the target with this ID and descriptor. It applies no rule of admission.
func (i Item) Verify(id ID, d *Descriptor) error {
	h := i.Entry.Header
	signer, label := d.Post, keys.Label("entry")
	switch {
	case h.Target != id:
		return fmt.Errorf("%w: the entry is for another target", keys.ErrSignature)
	case h.Retracts != nil && !d.Retractable:
		return ErrNotRetractable
	case len(h.Removes) > 0:
		signer, label = d.Owner, "removal"
	}
	return cmp.Or(i.Check(), signer.Verify(label, codec.Encode(h), i.Entry.Signature))
}
