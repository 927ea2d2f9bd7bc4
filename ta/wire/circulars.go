package wire

import (
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/tism/filter"
)

// The operations by which announcements are made and passed on.
var (
	// Unannounced returns the oldest posts of public targets that wait to be
	// announced, waiting a while if there are none.
	Unannounced = Op[Nothing, []PublicPost]{"unannounced", quick}
	// Announce says what up to [MaxItems] of those posts hold.
	Announce = Op[[]Digested, Nothing]{"announce", quick}
	// Circulate gives a neighbour in the tree a stretch of the caller's log, which it
	// takes only if that starts where the last one ended. It returns how far it has come.
	Circulate = Op[Circulation, BulletinCursor]{"circulate", quick}
)

// PublicPost is a post with the means to read it. Read is zero if its target is not
// open to anyone to read after all.
type PublicPost struct {
	Item    target.Item    `cbor:"1,keyasint"`
	Charter target.Charter `cbor:"2,keyasint"`
	Owner   keys.Address   `cbor:"3,keyasint"`
	Read    keys.Secret    `cbor:"4,keyasint,omitzero"`
}

// Digested has a post's attributes but for target, or none to leave it unannounced.
type Digested struct {
	Entry target.EntryID `cbor:"1,keyasint"`
	Attrs filter.Attrs   `cbor:"2,keyasint,omitempty"`
}

// Circulation is what a log has after one cursor and up to another, less what came
// from the neighbour that it is for.
type Circulation struct {
	After       BulletinCursor `cbor:"1,keyasint,omitempty"`
	Next        BulletinCursor `cbor:"2,keyasint,omitempty"`
	Circulars   []Circular     `cbor:"3,keyasint,omitempty"`
	Withdrawals []Withdrawal   `cbor:"4,keyasint,omitempty"`
}

// Circular is an announcement as its server signed it.
type Circular struct {
	// Text is the encoding of an [Announcement].
	Text []byte      `cbor:"1,keyasint"`
	Key  keys.Public `cbor:"2,keyasint"`
	// Commitment is to the secret of its [Withdrawal].
	Commitment keys.Hash      `cbor:"3,keyasint"`
	Signature  keys.Signature `cbor:"4,keyasint"`
}

// Withdrawal takes back the announcement whose ID it gives, before or after that
// arrives. Only the signer knows the secret until then.
type Withdrawal struct {
	Key    keys.Public `cbor:"1,keyasint"`
	Secret keys.Secret `cbor:"2,keyasint"`
	// Time is the announcement's.
	Time tism.Time `cbor:"3,keyasint"`
}

func announcementID(key keys.Public, commitment keys.Hash) keys.Hash {
	return keys.Sum("announcement", key[:], commitment[:])
}

// ID returns the announcement's.
func (w Withdrawal) ID() keys.Hash { return announcementID(w.Key, w.commitment()) }

func (w Withdrawal) commitment() keys.Hash { return w.Secret.Commit("withdrawal") }

// Sign gives an announcement its ID, which the signer and the secret decide.
func (a Announcement) Sign(signer keys.Signer, secret keys.Secret) (Circular, Withdrawal) {
	w := Withdrawal{signer.Public(), secret, a.Time}
	a.ID, a.Verified = w.ID(), false
	text := codec.Encode(a)
	return Circular{text, w.Key, w.commitment(), signer.Sign("announcement", text)}, w
}

// Read returns the announcement of a circular that has been verified before.
func (c Circular) Read() (Announcement, error) {
	a := new(Announcement)
	err := codec.DecodeChecked(c.Text, a, func() error { return a.Check() })
	return *a, err
}

// Verify returns the announcement if it is sound and signed by Key. Whose key that
// is, is for the caller to judge.
func (c Circular) Verify() (Announcement, error) {
	if err := c.Key.Verify("announcement", c.Text, c.Signature); err != nil {
		return Announcement{}, err
	}
	a, err := c.Read()
	if err == nil && (a.Verified || a.ID != announcementID(c.Key, c.Commitment)) {
		err = Invalid.Errorf("an announcement claims what its signer cannot")
	}
	return a, err
}
