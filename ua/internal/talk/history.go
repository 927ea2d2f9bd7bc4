package talk

import (
	"cmp"
	"context"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/transcript"
)

// The posts in a page of history.
const (
	usualPage = 100
	MaxPage   = 1000
)

// Point is a place in a conversation: a time, or a post. One with only an ID must be
// of a post that is still there; [Post.Point] gives one that outlasts it.
type Point struct {
	Time time.Time
	ID   tism.ID
}

// Span selects the posts strictly between two points. A zero point is no bound.
type Span struct {
	After, Before Point
	// Limit is 100 if zero, and 1,000 at most. It keeps the latest, unless Oldest is set.
	Limit  int
	Oldest bool
}

// History returns the posts in a span, oldest first.
func (t Talk) History(ctx context.Context, name string, span Span) ([]Post, error) {
	if t.common != nil {
		if err := t.common.locate(ctx, name, &span); err != nil {
			return nil, err
		}
	}
	var w transcript.Window
	in, err := device.ViewFull(t.Device, func(s device.Tx) (in Venue, err error) {
		in, w, err = span.in(s, name)
		return in, err
	})
	if err != nil {
		return nil, err
	}
	return t.Source.Page(ctx, in, w)
}

// Stub is a post's place in a conversation, and no more than can be told without
// opening it or weighing its signature.
type Stub struct {
	Point
	Parent tism.ID
	Unread bool
}

// Stubs returns those of the cache's posts in a span, oldest first.
func Stubs(s device.Tx, name string, span Span) (stubs []Stub, _ error) {
	in, w, err := span.in(s, name)
	if err != nil {
		return nil, err
	}
	for _, at := range s.Transcript().Page(in.Name, w) {
		m, err := s.Message(at.Message)
		if err != nil {
			return nil, err
		}
		line, _ := transcript.Find(m.Lines, in.Name)
		stubs = append(stubs, Stub{Point{at.Time.Std(), at.Message}, parentOf(s, in, at.Message, m.Head.Summary), line.Unread})
	}
	return stubs, nil
}

// in places a span in the conversation with a name.
func (span Span) in(s device.Tx, name string) (in Venue, w transcript.Window, err error) {
	if span.Limit < 0 || span.Limit > MaxPage {
		return in, w, wire.Invalid.Errorf("a page of %d posts; ask for up to %d at a time", span.Limit, MaxPage)
	}
	w = transcript.Latest(cmp.Or(span.Limit, usualPage))
	w.Oldest = span.Oldest
	in, err = Find(s, name)
	if err == nil && !span.After.isZero() {
		w.After, err = span.After.in(s, in, lastID)
	}
	if err == nil && !span.Before.isZero() {
		w.Before, err = span.Before.in(s, in, tism.ID{})
	}
	return in, w, err
}

// lastID sorts after that of any message.
var lastID = tism.ID{0xff}

func (p Point) isZero() bool { return p.Time.IsZero() && p.ID == tism.ID{} }

// in places a point in a conversation. A bare time takes the ID that is given.
func (p Point) in(s device.Tx, v Venue, bare tism.ID) (transcript.Point, error) {
	if !p.Time.IsZero() {
		return transcript.Point{Time: min(max(tism.At(p.Time), 0), tism.MaxTime+1), Message: cmp.Or(p.ID, bare)}, nil
	}
	m, _ := s.Message(p.ID)
	line, ok := transcript.Find(m.Lines, v.Name)
	if !ok {
		return transcript.Point{}, shelf.NoSuchMessage(p.ID.String())
	}
	return transcript.Point{Time: line.Time, Message: p.ID}, nil
}
