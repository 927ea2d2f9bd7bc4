package shelf

import (
	"slices"

	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

const filings state.Table[filing] = "filed" // message

// filing is where a message is, as all devices agree.
type filing struct {
	// Folders is empty for a message that the user has deleted.
	Folders []Folder `cbor:"1,keyasint"`
	// Verified says that the author was when it arrived, so it stays so once
	// the user has trusted a new key of theirs.
	Verified bool `cbor:"2,keyasint,omitempty"`
	// Moved says that the user has put it there, so no further copy moves it.
	Moved bool `cbor:"3,keyasint,omitempty"`
	// Judged has the latest entries that brought it. A device that meets one of
	// them later leaves it be, although contacts or peers may have changed.
	Judged []mark `cbor:"4,keyasint,omitempty"`
}

// mark is the end of an entry's ID.
type mark [8]byte

const maxJudged = 16

func markOf(id target.EntryID) mark { return mark(id[len(id)-len(mark{}):]) }

func (tx Tx) filing(id tism.ID) filing {
	f, _ := filings.Get(tx.State, state.Row(id[:]))
	return f
}

// wanted reports whether a folder is one for mail that the user has let in.
func wanted(folder Folder) bool { return folder != Requests && folder != Refused }

// with returns the filing once a copy has come that belongs in a folder. A
// message is in each wanted folder that a copy belongs in, or else in the better
// of Requests and Refused.
func (f filing) with(folder Folder) filing {
	switch {
	case len(f.Folders) == 0:
		f.Folders, f.Moved = []Folder{folder}, false
	case f.Moved, slices.Contains(f.Folders, folder):
	case wanted(folder):
		f.Folders = append(slices.DeleteFunc(slices.Clone(f.Folders), func(old Folder) bool { return !wanted(old) }), folder)
	case slices.Equal(f.Folders, []Folder{Refused}):
		f.Folders = []Folder{folder}
	}
	return f
}
