package wire

import (
	"cmp"
	"time"

	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/tism/filter"
)

// Bulletins returns a page of the agent's log of announcements, which has the new
// posts of public targets anywhere in its tree, in order of arrival. The account's
// devices are then woken, once, when the log grows.
var Bulletins = Op[BulletinRequest, BulletinPage]{"bulletins", quick}

// The bounds on announcements.
const (
	// AnnouncementLife is how long one is kept and passed on.
	AnnouncementLife = 30 * 24 * time.Hour
	// MaxAnnouncedText bounds the attribute text, in bytes. The others together
	// have the bounds of [filter.Attrs.Check].
	MaxAnnouncedText = 32 << 10
	// MaxSieve is the most filters in one request.
	MaxSieve = 64
)

// BulletinCursor is a point in one agent's log. Zero is the start, and a later
// point is a greater number, also after the agent is put back from a backup.
type BulletinCursor uint64

// BulletinRequest says how far a device has read.
type BulletinRequest struct {
	After BulletinCursor `cbor:"1,keyasint,omitempty"`
	// Sieve, if it has any filters, leaves out what matches none.
	Sieve []filter.Filter `cbor:"2,keyasint,omitempty"`
	// Latest asks only for the cursor at the end of the log.
	Latest bool `cbor:"3,keyasint,omitempty"`
}

// BulletinPage has announcements that stand. It may be empty and yet have More.
type BulletinPage struct {
	Announcements []Announcement `cbor:"1,keyasint,omitempty"`
	Next          BulletinCursor `cbor:"2,keyasint,omitempty"`
	More          bool           `cbor:"3,keyasint,omitempty"`
	// Missed says that some after the cursor were dropped, for age or for room.
	Missed bool `cbor:"4,keyasint,omitempty"`
}

// Announcement tells of a post in a public target. All of it is the word of the
// target's server, the author's name included, and its texts are a stranger's.
type Announcement struct {
	// ID is the same at every agent, and no other server can use it.
	ID keys.Hash `cbor:"1,keyasint"`
	// Name is the one by which anyone can join the target.
	Name   OpenName  `cbor:"2,keyasint"`
	Target target.ID `cbor:"3,keyasint"`
	TISM   tism.ID   `cbor:"4,keyasint"`
	// Time is when the target's server announced it.
	Time tism.Time `cbor:"5,keyasint"`
	// Attrs has target (name@domain), kind, from, subject and text as text, date as
	// a time, and size as an integer.
	Attrs filter.Attrs `cbor:"6,keyasint"`
	// Verified is set by the reader's own agent, if it knows the key that signed
	// this for one of the server of Name's domain.
	Verified bool `cbor:"7,keyasint,omitempty"`
}

// Label returns name@domain, which is the attribute target.
func (a Announcement) Label() string { return a.Name.Name + "@" + string(a.Name.Domain) }

// Check refuses an announcement that is past a bound, or that names two targets.
func (a Announcement) Check() error {
	rest := filter.Attrs{}
	for name, value := range a.Attrs {
		if name != "text" {
			rest[name] = value
		}
	}
	switch {
	case a.Attrs.Size()-rest.Size() > len("text")+MaxAnnouncedText:
		return TooLarge.Errorf("an announcement may have %d bytes of text", MaxAnnouncedText)
	case a.Attrs["target"] != filter.String(a.Label()):
		return Invalid.Errorf("an announcement's attributes name another target")
	case !a.Time.Valid():
		return Invalid.Errorf("an announcement with an impossible time")
	}
	return Invalid.Wrap(cmp.Or(CheckOpenName(a.Name.Name), a.Name.Domain.Check(), rest.Check()))
}
