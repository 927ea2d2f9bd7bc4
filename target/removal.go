package target

import (
	"errors"
	"fmt"
	"slices"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

// MaxVictims bounds the entries that one removal names.
const MaxVictims = 1000

// ErrNotRetractable marks a retraction in a target that allows none.
var ErrNotRetractable = errors.New("posts to this target cannot be taken back")

// Retraction repeats its victim's pointer and shows the secret that it commits
// to, so that a replica can check it without having the victim. Its time is one
// microsecond after the victim's, so a post has only one possible retraction.
type Retraction struct {
	Pointer Pointer     `cbor:"1,keyasint"`
	Secret  keys.Secret `cbor:"2,keyasint"`
}

// Victims returns the entries that h removes. Each is older than h, so under
// any retention a removal outlives its victims.
func (h Header) Victims() []EntryID {
	if h.Retracts != nil {
		return []EntryID{h.retracted().ID()}
	}
	return h.Removes
}

// Spot names a post, or the one that h retracts, without regard to how its box is
// sealed. Any reader who may post can seal a box again, and so make an entry with
// another ID that its poster's signature still fits; a retraction covers them all.
func (h Header) Spot() EntryID {
	if h.Retracts != nil {
		h = h.retracted()
	}
	return EntryID(tism.NewID(h.Time, keys.Sum("spot", place(h))))
}

func (h Header) retracted() Header {
	return Header{Version: h.Version, Target: h.Target, Time: h.Time - 1, Pointer: &h.Retracts.Pointer}
}

func (h Header) checkRetraction() error {
	if h.Retracts.Secret.Commit("removal") != h.Retracts.Pointer.RemovalHash {
		return errors.New("a retraction without its post's removal secret")
	}
	return h.retracted().Check()
}

func (h Header) checkRemoves() error {
	if len(h.Removes) > MaxVictims {
		return fmt.Errorf("a removal of %d entries; the limit is %d", len(h.Removes), MaxVictims)
	}
	for i, victim := range h.Removes {
		if !victim.Time().Valid() || victim.Time() >= h.Time || i > 0 && h.Removes[i-1].Compare(victim) >= 0 {
			return errors.New("a removal must name earlier entries, in order, once each")
		}
	}
	return nil
}

// Remove makes the entries by which the owner takes victims out of the target.
func (a *Access) Remove(victims []EntryID, now tism.Time) ([]Item, error) {
	return a.Bar(tism.ID{}, victims, now)
}

// Bar is Remove for the posts of one message, of which any member who has read it
// could make more. It covers all up to now, and homes admit no later one.
func (a *Access) Bar(message tism.ID, victims []EntryID, now tism.Time) ([]Item, error) {
	if !a.Owns() {
		return nil, ErrNotOwner
	}
	var items []Item
	sorted := slices.Compact(slices.SortedFunc(slices.Values(victims), EntryID.Compare))
	for some := range slices.Chunk(sorted, MaxVictims) {
		header := Header{Version: keys.Current, Target: a.ID, Time: max(now, some[len(some)-1].Time()+1), Removes: some, Bars: message}
		item, err := checked(Item{Entry: Entry{Header: header, Signature: a.owner().Sign("removal", codec.Encode(header))}})
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

// Retract makes the entry by which poster takes back a post.
func (a *Access) Retract(victim Header, poster keys.Speaker) (Item, error) {
	switch {
	case !a.Posts():
		return Item{}, ErrNotPoster
	case !a.Descriptor.Retractable || victim.Pointer == nil:
		return Item{}, ErrNotRetractable
	case victim.Target != a.ID:
		// That would show the secret to people who could use it elsewhere.
		return Item{}, mismatch("a post in another target")
	}
	retraction := &Retraction{Pointer: *victim.Pointer, Secret: removalSecret(poster, victim)}
	header := Header{Version: keys.Current, Target: a.ID, Time: victim.Time + 1, Retracts: retraction}
	return checked(Item{Entry: Entry{Header: header, Signature: a.poster().Sign("entry", codec.Encode(header))}})
}

func removalSecret(poster keys.Speaker, h Header) keys.Secret {
	return poster.Derive("removal", h.Target[:], h.Time.Bytes(), h.Pointer.TISM[:])
}
