// Package view keeps what IMAP sessions know of their folders.
//
// All the sessions of a folder share one view of it, which [ua.Agent.Look] keeps
// up to date at a cost that follows the change. Each session has a [Selection]:
// a bitmap of the messages that its client knows of, in which a message's rank
// is its sequence number, and the changes that the client has yet to hear.
package view

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// ErrGone says that a folder has been deleted.
var ErrGone = errors.New("the folder has been deleted")

// linger is how long a view is kept for a client that may come back to it.
const linger = 10 * time.Minute

// Source is the part of a [ua.Agent] that views are made from.
type Source interface {
	Look(ua.FolderID, ua.Revision) (ua.Update, error)
	NoteRecent(ua.FolderID, ua.Number) error
}

// Views has the views of one account. It is safe for concurrent use.
type Views struct {
	source Source

	mu   sync.Mutex // guards what follows, and each view's users and left
	kept map[identity]*view
}

// identity tells a folder from one that was made again in its place.
type identity struct {
	id       ua.FolderID
	validity uint32
}

// New returns the views of an account, of which there are none yet.
func New(source Source) *Views { return &Views{source: source, kept: map[identity]*view{}} }

func (all *Views) take(folder identity) *view {
	all.mu.Lock()
	defer all.mu.Unlock()
	v := all.kept[folder]
	if v == nil {
		v = &view{identity: folder, source: all.source, selections: map[*Selection]bool{}}
		all.kept[folder] = v
	}
	v.users++
	maps.DeleteFunc(all.kept, func(_ identity, v *view) bool { return v.users == 0 && time.Since(v.left) > linger })
	return v
}

func (all *Views) release(v *view) {
	all.mu.Lock()
	defer all.mu.Unlock()
	v.users--
	v.left = time.Now()
}

// view is a folder as it was last looked at.
type view struct {
	identity
	source Source
	users  int
	left   time.Time

	mu                       sync.Mutex // guards what follows, and each selection's top and stale
	folder                   ua.FolderInfo
	revision                 ua.Revision
	copies                   map[ua.Number]ua.Copy
	numbers, unseen, deleted roaring.Bitmap
	// unclaimed is the first number that is \Recent to nobody yet.
	unclaimed  ua.Number
	selections map[*Selection]bool
}

// update is called with the mutex held.
func (v *view) update() error {
	news, err := v.source.Look(v.id, v.revision)
	if errors.Is(err, wire.NotFound) || err == nil && news.Folder.Validity != v.validity {
		return ErrGone
	} else if err != nil {
		return err
	}
	v.folder, v.revision, v.unclaimed = news.Folder, news.Revision, max(v.unclaimed, news.Folder.Recent)
	if len(v.copies) == 0 {
		v.copies = make(map[ua.Number]ua.Copy, len(news.Copies))
	} else if news.Whole {
		gone := v.numbers.Clone()
		for _, c := range news.Copies {
			gone.Remove(uint32(c.Number))
		}
		news.Gone = Numbers(gone)
	}
	for _, n := range news.Gone {
		v.remove(n)
	}
	for _, c := range news.Copies {
		if old, had := v.copies[c.Number]; !had {
			v.add(c)
		} else if !sameFlags(old.Flags, c.Flags) {
			v.remove(c.Number)
			v.add(c)
		}
	}
	return nil
}

// remove leaves each selection that knows of a copy with how it was.
func (v *view) remove(n ua.Number) {
	old, had := v.copies[n]
	if !had {
		return
	}
	for s := range v.selections {
		if _, behind := s.stale[n]; !behind && n <= s.top {
			s.stale[n] = old
		}
	}
	delete(v.copies, n)
	v.numbers.Remove(uint32(n))
	v.unseen.Remove(uint32(n))
	v.deleted.Remove(uint32(n))
}

func (v *view) add(c ua.Copy) {
	v.copies[c.Number] = c
	v.numbers.Add(uint32(c.Number))
	if !slices.Contains(c.Flags, ua.Seen) {
		v.unseen.Add(uint32(c.Number))
	}
	if slices.Contains(c.Flags, ua.Deleted) {
		v.deleted.Add(uint32(c.Number))
	}
}

// Numbers returns the members of a set, in order.
func Numbers(set *roaring.Bitmap) []ua.Number {
	numbers := make([]ua.Number, 0, set.GetCardinality())
	for n := range roaring.Values(set) {
		numbers = append(numbers, ua.Number(n))
	}
	return numbers
}

// within returns the members of a set from first to last.
func within(set *roaring.Bitmap, first, last uint32) *roaring.Bitmap {
	span := roaring.New()
	if !set.IsEmpty() {
		span.AddRange(uint64(max(first, set.Minimum())), uint64(min(last, set.Maximum()))+1)
	}
	span.And(set)
	return span
}
