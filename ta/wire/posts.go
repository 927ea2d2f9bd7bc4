package wire

import (
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// The operations that move posts.
var (
	// Submit hands a device's posts to its agent, all of them or none. The
	// reply comes once they are on disk.
	Submit = Op[[]Post, Submitted]{"submit", quick}
	// Arrived returns the outcomes of up to [MaxItems] posts, from the first for as long as
	// they are delivered, without memos or receipts. It spares a sender the rest of the feed.
	Arrived = Op[[]target.EntryID, []Outcome]{"arrived", quick}
	// Cancel takes a post out of the queue, if it is still there.
	Cancel = Op[target.EntryID, Outcome]{"cancel", quick}
	// Deliver hands items to their target's home. It has a result for each.
	Deliver = Op[[]target.Item, []Delivery]{"deliver", quick}
)

// MaxMemo bounds a memo.
const MaxMemo = 2048

// Post is an item on its way to a target.
type Post struct {
	Item target.Item `cbor:"1,keyasint"`
	Home keys.Domain `cbor:"2,keyasint"`
	// Memo is the sender's sealed note to its own devices, and comes back in
	// each outcome. A post with one is queued until it is delivered or fails.
	// A post without one must be for a target of the sender's own, and is
	// admitted at once or refused.
	Memo []byte `cbor:"3,keyasint,omitempty"`
	// Internet marks a post, with a memo, that is sealed to the agent's own
	// gateway, which sends it on by SMTP. Home is then the recipient's domain.
	Internet bool `cbor:"4,keyasint,omitempty"`
	// Mirrors are the target's other homes, as far as the device knows.
	Mirrors []keys.Domain `cbor:"5,keyasint,omitempty"`
}

// Weight returns about how many bytes the post takes.
func (p Post) Weight() int64 {
	return p.Item.Weight() + int64(len(p.Home)+len(p.Memo)+mirrorWeight*len(p.Mirrors))
}

// mirrorWeight is that of the longest domain.
const mirrorWeight = 256

// Submitted confirms posts.
type Submitted struct {
	// Outcomes has one for each post with a memo, in order, without the memo.
	Outcomes []Outcome `cbor:"1,keyasint,omitempty"`
	// Witness is a point in the agent's history that includes the posts.
	Witness Cursor `cbor:"2,keyasint"`
	// Nodes is as in a [Greeting]. It is for devices that never sync.
	Nodes []string `cbor:"3,keyasint,omitempty"`
}

// Status is how far a post has come.
type Status string

// The statuses. Local is known only to a user agent.
const (
	Local     Status = "local"
	Queued    Status = "queued"
	Delivered Status = "delivered"
	Failed    Status = "failed"
)

// Settled reports whether nothing more will happen.
func (s Status) Settled() bool { return s == Delivered || s == Failed }

// Outcome is what has become of a post so far.
type Outcome struct {
	Entry  target.EntryID `cbor:"1,keyasint"`
	Status Status         `cbor:"2,keyasint"`
	// Reason says why it failed, or why it is still queued.
	Reason *Error    `cbor:"3,keyasint,omitempty"`
	Time   tism.Time `cbor:"4,keyasint"`
	Memo   []byte    `cbor:"5,keyasint,omitempty"`
	// Receipt is that of a home other than the sender's own agent.
	Receipt *target.Receipt `cbor:"6,keyasint,omitempty"`
}

// Delivery is a home's answer for one item: an error, or else a receipt.
type Delivery struct {
	Error   *Error          `cbor:"1,keyasint,omitempty"`
	Receipt *target.Receipt `cbor:"2,keyasint,omitempty"`
	// Charter comes when the home took no copy of a large body, to show the
	// poster's agent that the target's strategy leaves the body with it.
	Charter *target.Charter `cbor:"3,keyasint,omitempty"`
	// Latest comes with a receipt or an error if other agents are or have been
	// homes, but only for the first item of each target in a request.
	Latest *target.Charter `cbor:"4,keyasint,omitempty"`
}
