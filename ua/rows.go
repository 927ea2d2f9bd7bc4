package ua

import (
	"slices"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/folder"
	"example.org/ums/ua/internal/reading"
	"example.org/ums/ua/internal/sending"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/talk"
)

// Row is a message, with what a program that browses mail needs to place it.
type Row struct {
	Message
	// Posted orders it in its folder.
	Posted time.Time
	// In names the first conversation that has it, if any does, and Said is its Time there.
	In   string
	Said time.Time
	// Parent is what it answers, or zero if the user has no such message.
	Parent tism.ID
	// Sent has its deliveries, if the user has sent it lately.
	Sent Outgoing
}

func (s session) row(m shelf.Message, c shelf.Copy) Row {
	r := Row{Message: s.show(m, c), Posted: m.Posted.Std(), Sent: Outgoing{ID: m.ID, Deliveries: sending.Show(s.Deliveries(m.ID)...)}}
	var in talk.Venue
	for _, line := range slices.Backward(m.Lines) {
		if venue, err := talk.Find(s.Tx, string(line.In)); err == nil {
			in, r.In, r.Said = venue, venue.String(), line.Time.Std()
		}
	}
	if m.Head.Parent != "" {
		if parent, ok := s.Identified(m.Head.Parent, in.Name); ok && parent.ID != m.ID {
			r.Parent = parent.ID
		}
	}
	return r
}

// Describe returns the rows of those of some messages that the user has, each by its
// first copy.
func (a *Agent) Describe(ids ...tism.ID) ([]Row, error) {
	return viewFull(a, func(s session) (rows []Row, _ error) {
		for _, id := range ids {
			if m, err := reading.Kept(s.Tx, id); err == nil {
				rows = append(rows, s.row(m, m.Main()))
			}
		}
		return rows, nil
	})
}

// Browse returns up to limit rows of a folder, oldest first, at a cost that follows
// the limit. They are the nearest before a point, or else after it. The point is a
// row's Posted and ID, or zero for the end from which that direction starts.
func (a *Agent) Browse(name Folder, from Point, before bool, limit int) ([]Row, error) {
	r := browsing(from, before, limit)
	return viewFull(a, func(s session) (rows []Row, _ error) {
		id, err := folder.ToList(s.Tx, string(name))
		if err != nil {
			return nil, err
		}
		for _, m := range s.Shelved(id, r) {
			rows = append(rows, s.row(m.Message, m.Copy))
		}
		if before {
			slices.Reverse(rows)
		}
		return rows, nil
	})
}

func browsing(from Point, before bool, limit int) kv.Range {
	r := kv.Range{Backward: before, Limit: min(max(limit, 1), MaxPage)}
	if from.ID != (tism.ID{}) {
		r.After = shelf.Beside(tism.At(from.Time), from.ID, before)
	}
	return r
}

// Underway returns the user's posts to a shared target that [Agent.History] lacks
// because they are on their way or have failed, oldest first, with the start of each
// one's text. It looks among the user's last 500 deliveries.
func (a *Agent) Underway(in string) ([]Post, error) {
	return viewFull(a, func(s session) ([]Post, error) { return talk.Underway(s.Tx, in) })
}

// Stub is a post's place, what it answers, and whether it is unread.
type Stub = talk.Stub

// Stubs is [Agent.History] for going through much of a conversation: it opens no post,
// and has only those in the device's own cache.
func (a *Agent) Stubs(in string, span Span) ([]Stub, error) {
	return viewFull(a, func(s session) ([]Stub, error) { return talk.Stubs(s.Tx, in, span) })
}
