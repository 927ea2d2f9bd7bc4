package wire

import (
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Hatch is what an agent offers to the hosted accounts in its own process, so that
// they can read a list together, and post to it, with nothing encoded. It never
// crosses the network, and gives out nothing that is not yet on disk.
//
// Whoever reads for an account must first ask MayList.
type Hatch interface {
	Lender

	// MayList fails unless a device's account may list a target.
	MayList(device keys.Public, id target.ID) error
	// Watch signals, without blocking, after each commit that changes a target.
	Watch(id target.ID, changed chan<- struct{}) (stop func())
	// Resume returns where to go on in a target: at a cursor, if that is in the
	// agent's history, and otherwise before the first post made after a time.
	Resume(id target.ID, at Cursor, since tism.Time) (Cursor, error)
	// Tail returns up to limit of a target's entries that arrived after a sequence number.
	Tail(id target.ID, after uint64, limit int) (Tail, error)
	// Posts returns some of a target's posts in order of time, one for each TISM: no
	// more than fit a reply, and none only at the end.
	Posts(id target.ID, among PostRange) ([]target.Item, error)
	// Post returns one by its TISM, or [NotFound].
	Post(id target.ID, message tism.ID) (target.Item, error)

	// Speak admits small posts to a target whose only home is here, all or none.
	Speak(device keys.Public, items []target.Item) error
	// Mute names the targets whose new entries no longer wake a device's lines in this process.
	Mute(device keys.Public, ids []target.ID)
}

// Lender gives a hosted account the sealed mail that the agent keeps for it, so that one
// disk need not have it twice.
type Lender interface {
	// Keeps reports whether a post is here, with its box and its TISM.
	Keeps(target.Header) bool
	// Entry and TISM return one that is here, or [NotFound].
	Entry(target.EntryID) (target.Entry, error)
	TISM(tism.ID) (*tism.TISM, error)
}

// Tail is some of a target's entries, in order of arrival.
type Tail struct {
	Entries []Arrival
	// End is where the next call goes on, and More says that it will find something.
	End  Cursor
	More bool
	// Amended says that the target's policy changed within this stretch.
	Amended bool
}

// Arrival is an entry, and the point of the agent's history at which it came.
type Arrival struct {
	Item target.Item
	At   Cursor
	// Repeat marks a post whose TISM an earlier one has brought to the target.
	Repeat bool
}

// PostRange selects up to Limit posts from an entry on, which need not exist.
type PostRange struct {
	From     target.EntryID
	Backward bool
	Limit    int
}
