package target

import (
	"fmt"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

// Box is what a poster tells a target's readers.
type Box struct {
	Key tism.Key `cbor:"1,keyasint"`
	// Poster is absent when the TISM's author posts it.
	Poster *keys.Certificate `cbor:"2,keyasint,omitempty"`
	// Reply is where the poster would like answers.
	Reply *Route `cbor:"3,keyasint,omitempty"`
	// Recipients is set in the sender's own copy only, and includes blind ones.
	Recipients []string `cbor:"4,keyasint,omitempty"`
	// Envelope is set on a post to or from the gateway to internet mail.
	Envelope *Envelope `cbor:"5,keyasint,omitempty"`
	// Filing is set on mail that is put in a folder, and not sent. Readers heed
	// it, and an envelope, only from themselves and their own gateway.
	Filing *Filing `cbor:"6,keyasint,omitempty"`
	// Passage is set on a post that an alias has led here.
	Passage Passage `cbor:"7,keyasint,omitzero"`
	// Carriage goes with Recipients.
	Carriage Carriage `cbor:"8,keyasint,omitempty"`
}

// Carriage is the set of ways by which a message goes to its recipients.
type Carriage uint8

// The ways.
const (
	Sealed Carriage = 1 << iota
	// Unsealed is as ordinary mail, beyond the sender's server.
	Unsealed
	// Undecided is to someone who had not been looked up yet.
	Undecided
	// ToColleagues, ToSubscribers and ToAnyone go with Sealed, for a target that is open to
	// its organisation, a mailing list, or public.
	ToColleagues
	ToSubscribers
	ToAnyone
)

// Has reports whether a way is in the set.
func (c Carriage) Has(way Carriage) bool { return c&way != 0 }

// Envelope is what SMTP says of a message, apart from its content.
type Envelope struct {
	// From is where failures go. It is empty for a report.
	From string `cbor:"1,keyasint,omitempty"`
	// To has the addresses that this one post is for, as they were given.
	To []string `cbor:"2,keyasint"`
	// Junk is the gateway's opinion of mail that has come in.
	Junk bool `cbor:"3,keyasint,omitempty"`
}

// Filing is the place and state that a message starts with.
type Filing struct {
	// Folder is the folder's ID, or the name that it was or is to be made with.
	Folder string `cbor:"1,keyasint"`
	// Received is when the message first arrived anywhere, if that is known, and
	// Zone how many seconds east of UTC that was stated.
	Received tism.Time `cbor:"2,keyasint,omitempty"`
	Zone     int       `cbor:"3,keyasint,omitempty"`
	// Flags are spelled as in IMAP.
	Flags []string `cbor:"4,keyasint,omitempty"`
}

type signedBox struct {
	Box       Box            `cbor:"1,keyasint"`
	Signature keys.Signature `cbor:"2,keyasint"`
}

// The first byte of a sealed box says how the rest is sealed.
const (
	byHPKE       = 1
	byReadSecret = 2
)

// Posting is all that goes into an entry.
type Posting struct {
	TISM *tism.TISM
	Box  Box
	// Home is the poster's target agent.
	Home keys.Domain
	Time tism.Time
	// Repeatable has a poster who can read make the same entry of the same posting.
	Repeatable bool
}

// place is what a box is bound to, by its seal and by the poster's signature:
// all of the header but the box's own hash. Nobody else with the post key can
// then move it to another target, time or message, send readers elsewhere for
// the body, or make a copy that its poster cannot retract.
func place(h Header) []byte {
	pointer := *h.Pointer
	pointer.BoxHash, h.Pointer = keys.Hash{}, &pointer
	return codec.Encode(h)
}

// Append makes the entry by which poster adds a TISM to the target.
func (a *Access) Append(p Posting, poster keys.Speaker) (Item, error) {
	if !a.Posts() {
		return Item{}, ErrNotPoster
	}
	pointer := &Pointer{TISM: p.TISM.ID(), Home: p.Home, Size: p.TISM.Size}
	header := Header{Version: keys.Current, Target: a.ID, Time: p.Time, Pointer: pointer}
	pointer.RemovalHash = removalSecret(poster, header).Commit("removal")
	signature := poster.Sign("box", append(place(header), codec.Encode(p.Box)...))
	seal := a.sealBox
	if p.Repeatable && a.Reads() {
		seal = a.sealBoxRepeatably
	}
	box, err := seal(codec.Encode(signedBox{p.Box, signature}), place(header))
	if err != nil {
		return Item{}, err
	}
	pointer.BoxHash = hashBox(box)
	entry := Entry{Header: header, Signature: a.poster().Sign("entry", codec.Encode(header)), Box: box}
	return checked(Item{Entry: entry, TISM: p.TISM})
}

func (a *Access) sealBox(plain, context []byte) ([]byte, error) {
	if a.Reads() {
		return append([]byte{byReadSecret}, a.boxes().Seal(plain, context)...), nil
	}
	sealed, err := a.Descriptor.Readers.Seal("box", plain, context)
	return append([]byte{byHPKE}, sealed...), err
}

func (a *Access) sealBoxRepeatably(plain, context []byte) ([]byte, error) {
	return append([]byte{byReadSecret}, a.Read.SealRepeatably("box", plain, context)...), nil
}

// Post is an item as a reader sees it. The author and the poster have been
// found to hold the keys in their certificates; the certificates themselves are
// the reader's to judge.
type Post struct {
	tism.Opened
	Box
	// Sender is the poster, who may be the author.
	Sender keys.Certificate
}

// Open reads an item, and checks every signature on it.
func (a *Access) Open(item Item) (Post, error) {
	if !a.Reads() {
		return Post{}, ErrNotReader
	}
	if err := item.Verify(a.ID, &a.Descriptor); err != nil {
		return Post{}, err
	}
	signed, err := a.unbox(item)
	if err != nil {
		return Post{}, err
	}
	post := Post{Box: signed.Box}
	if post.Opened, err = item.TISM.Open(post.Key); err != nil {
		return Post{}, err
	}
	if post.Sender = post.Author; post.Poster != nil {
		post.Sender = *post.Poster
	}
	if err := post.Sender.Identity.Signing.Verify("box", append(place(item.Entry.Header), codec.Encode(post.Box)...), signed.Signature); err != nil {
		return Post{}, err
	}
	return post, nil
}

// Glance is [tism.TISM.Glance] for an item. Nothing is to be believed until Open agrees.
func (a *Access) Glance(item Item) (kind tism.Type, _ error) {
	if !a.Reads() {
		return kind, ErrNotReader
	}
	signed, err := a.unbox(item)
	if err != nil {
		return kind, err
	}
	return item.TISM.Glance(signed.Box.Key)
}

func (a *Access) unbox(item Item) (signed signedBox, _ error) {
	if item.TISM == nil || item.Entry.Pointer == nil || len(item.Entry.Box) == 0 {
		return signed, fmt.Errorf("%w: the entry holds no message", keys.ErrOpen)
	}
	plain, err := a.openBox(item.Entry.Box, place(item.Entry.Header))
	if err != nil {
		return signed, err
	}
	if err := codec.Decode(plain, &signed); err != nil {
		return signed, fmt.Errorf("box: %w", err)
	}
	return signed, nil
}

func (a *Access) openBox(box, context []byte) ([]byte, error) {
	switch box[0] {
	case byHPKE:
		return a.opener().Open("box", box[1:], context)
	case byReadSecret:
		return a.boxes().Open(box[1:], context)
	}
	return nil, keys.ErrOpen
}
