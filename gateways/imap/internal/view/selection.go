package view

import (
	"maps"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"example.org/ums/ua"
)

// Selection is a folder as one client knows it. Its sequence numbers change
// only through the methods named Take, whose results the client must be told.
// It is for one goroutine at a time.
type Selection struct {
	all  *Views
	view *view
	// claims says that new mail is \Recent here and in no later selection.
	claims        bool
	known, recent roaring.Bitmap
	// top is the highest number that has ever been known.
	top ua.Number
	// stale has the known copies that may have changed or gone, as the client
	// believes them to be.
	stale map[ua.Number]ua.Copy
}

// Select returns a selection that knows all that is in a folder now. It must be closed.
func (all *Views) Select(folder ua.FolderInfo, claims bool) (*Selection, error) {
	s := &Selection{all: all, view: all.take(identity{folder.ID, folder.Validity}), claims: claims, stale: map[ua.Number]ua.Copy{}}
	defer s.lock()()
	if err := s.view.update(); err != nil {
		all.release(s.view)
		return nil, err
	}
	s.view.selections[s] = true
	s.takeArrivals()
	return s, nil
}

func (s *Selection) lock() (unlock func()) {
	s.view.mu.Lock()
	return s.view.mu.Unlock
}

// Close puts on disk which mail is no longer new. Should the program die before
// then, some is \Recent twice, as RFC 3501 section 2.3.2 allows.
func (s *Selection) Close() error {
	defer s.all.release(s.view)
	defer s.lock()()
	v := s.view
	if delete(v.selections, s); !s.claims || v.unclaimed <= v.folder.Recent {
		return nil
	}
	v.folder.Recent = v.unclaimed
	return v.source.NoteRecent(v.id, v.unclaimed)
}

// Update looks at the folder again. It may fail with [ErrGone].
func (s *Selection) Update() error {
	defer s.lock()()
	return s.view.update()
}

// Folder describes the folder itself, and not what the client knows of it.
func (s *Selection) Folder() ua.FolderInfo {
	defer s.lock()()
	return s.view.folder
}

// Deleted returns all of the folder's copies that are marked for deletion.
func (s *Selection) Deleted() *roaring.Bitmap {
	defer s.lock()()
	return s.view.deleted.Clone()
}

// FirstUnseen returns a sequence number, or zero.
func (s *Selection) FirstUnseen() uint32 {
	defer s.lock()()
	if unseen := roaring.And(&s.view.unseen, &s.known); !unseen.IsEmpty() {
		return s.Sequence(ua.Number(unseen.Minimum()))
	}
	return 0
}

// Copy returns a known copy as it is now, or as it was if it has gone.
func (s *Selection) Copy(n ua.Number) (c ua.Copy, present bool) {
	defer s.lock()()
	if c, present = s.view.copies[n]; !present {
		c = s.stale[n]
	}
	return c, present
}

// Present returns those of some copies that have not gone.
func (s *Selection) Present(some *roaring.Bitmap) *roaring.Bitmap {
	defer s.lock()()
	return roaring.And(some, &s.view.numbers)
}

// Told notes that the client has been given the flags of a known copy.
func (s *Selection) Told(c ua.Copy) {
	defer s.lock()()
	if now, present := s.view.copies[c.Number]; present && sameFlags(now.Flags, c.Flags) {
		delete(s.stale, c.Number)
	} else {
		s.stale[c.Number] = c
	}
}

// Expect notes that the client takes a change for made, so that it hears only
// of an outcome that differs (RFC 9051 section 6.4.6).
func (s *Selection) Expect(known []ua.Number, change ua.FlagChange) {
	defer s.lock()()
	for _, n := range known {
		c, behind := s.stale[n]
		if !behind {
			c = s.view.copies[n]
		}
		c.Flags = changed(c.Flags, change)
		s.stale[n] = c
	}
}

// TakeExpunged forgets the copies that have gone, and returns their sequence
// numbers, the highest first.
func (s *Selection) TakeExpunged() (sequence []uint32) {
	defer s.lock()()
	for _, n := range slices.Backward(slices.Sorted(maps.Keys(s.stale))) {
		if _, present := s.view.copies[n]; !present {
			sequence = append(sequence, s.Sequence(n))
			s.known.Remove(uint32(n))
			s.recent.Remove(uint32(n))
			delete(s.stale, n)
		}
	}
	return sequence
}

// TakeChanged returns the copies whose flags are not what the client believes.
func (s *Selection) TakeChanged() (copies []ua.Copy) {
	defer s.lock()()
	gone := map[ua.Number]ua.Copy{} // A new map, as one never shrinks.
	for _, n := range slices.Sorted(maps.Keys(s.stale)) {
		if now, present := s.view.copies[n]; !present {
			gone[n] = s.stale[n]
		} else if !sameFlags(now.Flags, s.stale[n].Flags) {
			copies = append(copies, now)
		}
	}
	s.stale = gone
	return copies
}

// TakeArrivals comes to know the new copies, and reports whether there are any.
func (s *Selection) TakeArrivals() bool {
	defer s.lock()()
	return s.takeArrivals()
}

func (s *Selection) takeArrivals() bool {
	v := s.view
	if v.numbers.IsEmpty() || v.numbers.Maximum() <= uint32(s.top) {
		return false
	}
	arrivals := within(&v.numbers, uint32(s.top)+1, math.MaxUint32)
	s.known.Or(arrivals)
	s.recent.Or(within(arrivals, uint32(v.unclaimed), math.MaxUint32))
	if s.top = ua.Number(arrivals.Maximum()); s.claims {
		v.unclaimed = max(v.unclaimed, s.top+1)
	}
	return true
}
