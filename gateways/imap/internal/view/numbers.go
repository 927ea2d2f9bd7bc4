package view

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/emersion/go-imap/v2"

	"example.org/ums/ua"
)

// Count returns how many copies the client knows of.
func (s *Selection) Count() uint32 { return uint32(s.known.GetCardinality()) }

// All returns the copies that the client knows of.
func (s *Selection) All() *roaring.Bitmap { return s.known.Clone() }

// CountRecent returns how many of them are \Recent here.
func (s *Selection) CountRecent() uint32 { return uint32(s.recent.GetCardinality()) }

// Recent reports whether a copy is \Recent here.
func (s *Selection) Recent(n ua.Number) bool { return s.recent.Contains(uint32(n)) }

// Sequence returns the sequence number of a known copy.
func (s *Selection) Sequence(n ua.Number) uint32 { return uint32(s.known.Rank(uint32(n))) }

// Ahead reports whether a set starts a range past all that the client was ever told of.
func (s *Selection) Ahead(set imap.UIDSet) bool {
	return slices.ContainsFunc(set, func(r imap.UIDRange) bool { return ua.Number(r.Start) > s.top })
}

// ByUID returns the known copies that a set names.
func (s *Selection) ByUID(set imap.UIDSet) *roaring.Bitmap {
	named := roaring.New()
	if s.known.IsEmpty() {
		return named
	}
	last := s.known.Maximum()
	for _, r := range set {
		low, high := bounds(uint32(r.Start), uint32(r.Stop), last)
		named.AddRange(uint64(low), uint64(min(high, last))+1)
	}
	named.And(&s.known)
	return named
}

// BySequence returns the copies that a set names. Numbers past the last name none.
func (s *Selection) BySequence(set imap.SeqSet) *roaring.Bitmap {
	named, count := roaring.New(), s.Count()
	for _, r := range set {
		low, high := bounds(r.Start, r.Stop, count)
		first, err := s.known.Select(low - 1)
		if err != nil {
			continue
		}
		last, _ := s.known.Select(min(high, count) - 1) // It is no less than low.
		named.AddRange(uint64(first), uint64(last)+1)
	}
	named.And(&s.known)
	return named
}

// bounds puts last in place of the zero that stands for "*". A range may be
// given either way round, so "9:*" has the last even if that is below 9 (RFC 9051
// section 6.4.9).
func bounds(start, stop, last uint32) (low, high uint32) {
	if start == 0 {
		start = last
	}
	if stop == 0 {
		stop = last
	}
	return min(start, stop), max(start, stop)
}
