package view

import (
	"errors"
	"slices"
	"testing"

	"github.com/emersion/go-imap/v2"

	"example.org/ums/ua"
)

// script is a source that gives its next update once, and then no news.
type script struct {
	next  ua.Update
	noted []ua.Number
}

func (s *script) Look(ua.FolderID, ua.Revision) (ua.Update, error) {
	update := s.next
	s.next = ua.Update{Folder: update.Folder}
	return update, nil
}

func (s *script) NoteRecent(_ ua.FolderID, next ua.Number) error {
	s.noted = append(s.noted, next)
	return nil
}

func whole(numbers ...ua.Number) ua.Update {
	update := ua.Update{Whole: true}
	for _, n := range numbers {
		update.Copies = append(update.Copies, ua.Copy{Number: n})
	}
	return update
}

func open(t *testing.T, all *Views) *Selection {
	t.Helper()
	s, err := all.Select(ua.FolderInfo{}, true)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAWholeUpdateTellsOnlyOfTheDifference(t *testing.T) {
	source := &script{next: whole(2, 3, 5, 7)}
	all := New(source)
	first, second := open(t, all), open(t, all)
	source.next = whole(3, 7, 11)
	source.next.Copies[1].Flags = []ua.Flag{ua.Seen}
	if err := first.Update(); err != nil {
		t.Fatal(err)
	}
	for _, s := range []*Selection{first, second} {
		expunged, changed := s.TakeExpunged(), s.TakeChanged()
		if !slices.Equal(expunged, []uint32{3, 1}) || len(changed) != 1 || changed[0].Number != 7 || !s.TakeArrivals() || s.Sequence(11) != 3 {
			t.Errorf("%v are expunged, %v changed and %v known", expunged, changed, s.All())
		}
	}
	if err := errors.Join(first.Close(), second.Close()); err != nil || !slices.Equal(source.noted, []ua.Number{12}) {
		t.Errorf("closing gives %v, and notes %v", err, source.noted)
	}
}

func TestASilentChangeIsToldIfItComesOutOtherwise(t *testing.T) {
	source := &script{next: whole(1, 2)}
	s := open(t, New(source))
	s.Expect([]ua.Number{1, 2}, ua.FlagChange{Add: []ua.Flag{"k"}})
	source.next.Copies = []ua.Copy{{Number: 1, Flags: []ua.Flag{"K"}}}
	if err, changed := s.Update(), s.TakeChanged(); err != nil || len(changed) != 1 || changed[0].Number != 2 {
		t.Errorf("%v are changed (%v)", changed, err)
	}
}

func TestAFolderMadeAgainIsAnother(t *testing.T) {
	source := &script{}
	s := open(t, New(source))
	if source.next.Folder.Validity++; !errors.Is(s.Update(), ErrGone) {
		t.Error("it passes for the same")
	}
}

func TestSets(t *testing.T) {
	const last = 1<<32 - 1
	s, empty := open(t, New(&script{next: whole(4, 70_000, 70_001)})), open(t, New(&script{}))
	for _, c := range []struct {
		start, stop       uint32
		bySequence, byUID []ua.Number
	}{
		{1, 0, []ua.Number{4, 70_000, 70_001}, []ua.Number{4, 70_000, 70_001}},
		{0, 0, []ua.Number{70_001}, []ua.Number{70_001}},
		{last, 0, []ua.Number{70_001}, []ua.Number{70_001}},
		{2, 4, []ua.Number{70_000, 70_001}, []ua.Number{4}},
		{5, last, nil, []ua.Number{70_000, 70_001}},
		{last, last, nil, nil},
	} {
		sequence, uids := imap.SeqSet{{Start: c.start, Stop: c.stop}}, imap.UIDSet{{Start: imap.UID(c.start), Stop: imap.UID(c.stop)}}
		if !slices.Equal(Numbers(s.BySequence(sequence)), c.bySequence) || !slices.Equal(Numbers(s.ByUID(uids)), c.byUID) {
			t.Errorf("%v names %v, and as UIDs %v", sequence, s.BySequence(sequence), s.ByUID(uids))
		}
		if !empty.BySequence(sequence).IsEmpty() || !empty.ByUID(uids).IsEmpty() {
			t.Errorf("%v names something in an empty folder", sequence)
		}
	}
}
