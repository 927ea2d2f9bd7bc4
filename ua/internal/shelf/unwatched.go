package shelf

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/target"
	"example.org/ums/tism"
)

const unwatched kv.Table[Unwatched] = "unwatched" // entry, message

// Unwatched is a post that has yet to be held against the user's watches.
type Unwatched struct {
	Key     kv.Key    `cbor:"-"`
	Message tism.ID   `cbor:"1,keyasint"`
	Posted  tism.Time `cbor:"2,keyasint"`
	// Personal marks mail to the user, as opposed to a shared target's post, which may be
	// of that target's past. Filed marks what was imported, or saved by a mail client.
	Personal bool `cbor:"3,keyasint,omitempty"`
	Filed    bool `cbor:"4,keyasint,omitempty"`
	// Tried is when its body could last not be read.
	Tried tism.Time `cbor:"5,keyasint,omitempty"`
	In    target.ID `cbor:"6,keyasint"`
}

// noteForWatches follows the filing of a post.
func (tx Tx) noteForWatches(a Arrival, p post) {
	own := tx.Self.IsOwn(a.In.Access)
	if p.Kept || own && a.Origin == tism.Alert || !tx.Watching() {
		return
	}
	u := Unwatched{Message: a.Item.Entry.Pointer.TISM, Posted: p.Entry.Time(), In: a.In.ID, Filed: p.Filing != nil && a.Origin == tism.Filed}
	if u.Personal = !own && p.Filing == nil && !a.In.Shared(); u.Filed && p.Filing.Received != 0 {
		u.Posted = p.Filing.Received
	}
	unwatched.Put(tx.DB, kv.Join(p.Entry[:], u.Message[:]), u)
}

// Unwatched returns some of those posts, oldest first.
func (tx Tx) Unwatched(r kv.Range) (some []Unwatched) {
	for key, u := range unwatched.Scan(tx.DB, r) {
		u.Key = slices.Clone(key)
		some = append(some, u)
	}
	return some
}

// Watched records that a post has all its alerts.
func (tx Tx) Watched(u Unwatched) { unwatched.Delete(tx.DB, u.Key) }

// WatchLater records that a post could not be read now.
func (tx Tx) WatchLater(u Unwatched) {
	if u.Tried = tx.Now; unwatched.Has(tx.DB, u.Key) {
		unwatched.Put(tx.DB, u.Key, u)
	}
}
