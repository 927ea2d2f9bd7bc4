// Package talk shows a user's mail and shared targets as conversations, and follows
// them as they go on. Package ua documents what it promises.
//
// Stored posts come from a [Source], which is the device's [Cache] unless a host has
// a cheaper one. All else is read from the cache: the user's targets, their topics and
// members, and the marks of listeners.
package talk

import (
	"cmp"
	"context"
	"slices"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/transcript"
)

// Talk is the conversations of one device.
type Talk struct {
	Device *device.Device
	Source Source
	// common is the source, if that is a host's.
	common *Common
}

// New returns a device's conversations, from the cheapest source that it has.
func New(d *device.Device) Talk {
	if d.Commons() == nil {
		return Talk{Device: d, Source: Cache{d}}
	}
	common := newCommon(d)
	return Talk{d, common, common}
}

// Source has stored posts. It is safe for concurrent use.
type Source interface {
	// Page returns the posts in a window, oldest first.
	Page(ctx context.Context, in Venue, w transcript.Window) ([]Post, error)
	// Whole returns one post of a conversation, and reads all of its body.
	Whole(ctx context.Context, name string, id tism.ID) (Post, error)
	// Now returns the mark after all that has come.
	Now(ctx context.Context) (Mark, error)
	// After returns some of what has happened since a mark, and the mark after that.
	// It does not wait, and returns the same mark only if nothing has.
	After(ctx context.Context, since Mark) ([]Event, Mark, error)
	// Changed returns a channel that is closed when there may next be more.
	Changed() <-chan struct{}
}

// Venue is where a conversation is held.
type Venue struct {
	Name transcript.Name
	// Target is the latest link of its chain, and zero for a person.
	Target replica.Held
}

// String returns the name that the user knows it by.
func (v Venue) String() string { return cmp.Or(v.Target.Title.Name, string(v.Name)) }

func venueOf(t replica.Held) Venue { return Venue{transcript.Name(shelf.IDOf(t.Title.Name)), t} }

// venues returns those of the shared targets that the user reads, by name.
func venues(s device.Tx) (all []Venue) {
	for _, t := range s.Named() {
		if t.Shared() && t.Reads() {
			all = append(all, venueOf(t))
		}
	}
	return slices.CompactFunc(all, func(a, b Venue) bool { return a.Name == b.Name })
}

// Find returns the venue with a name, which is any address or a target's.
func Find(s device.Tx, name string) (Venue, error) {
	if transcript.Name(name).Personal() {
		person, err := shelf.PersonNamed(name)
		return Venue{Name: s.PresentName(person)}, err
	}
	for _, v := range venues(s) {
		if v.Name == transcript.Name(shelf.IDOf(name)) {
			return v, nil
		}
	}
	return Venue{}, wire.NotFound.Errorf("%.80q is neither an address nor a shared target that you read; `ums targets` lists yours", name)
}

// Find is the function of that name, in a transaction of its own unless the venue is a common room.
func (t Talk) Find(name string) (Venue, error) {
	if t.common != nil && !transcript.Name(name).Personal() {
		o, err := t.common.see()
		if err != nil {
			return Venue{}, err
		}
		if r, ok := o.room(transcript.Name(shelf.IDOf(name))); ok {
			return r.Venue, nil
		}
	}
	return device.ViewFull(t.Device, func(s device.Tx) (Venue, error) { return Find(s, name) })
}

// Outline is what a list shows of a conversation.
type Outline struct {
	Venue
	Unread int
	Last   time.Time
}

// OutlineOf returns that of one conversation.
func OutlineOf(s device.Tx, v Venue) Outline { return outline(v, s.Transcript().Tally(v.Name)) }

func outline(v Venue, t transcript.Tally) Outline {
	if t.All.Lines == 0 {
		return Outline{Venue: v}
	}
	return Outline{v, t.All.Unread, t.All.Last.Time.Std()}
}

// Outlines returns those of the targets, by name, and then of so many people, latest first.
func Outlines(s device.Tx, people int) (all []Outline) {
	for _, v := range venues(s) {
		all = append(all, OutlineOf(s, v))
	}
	for _, t := range s.Transcript().People(transcript.ByLine, transcript.Latest(0).Before, people) {
		all = append(all, outline(Venue{Name: t.Name}, t))
	}
	return all
}
