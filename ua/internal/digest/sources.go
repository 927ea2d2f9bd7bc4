// Package digest decides what a digest takes from the targets that it follows.
//
// [Follow] and [Unfollow] are logged for all of the owner's devices. After each
// sync, [Plans] prunes, and says what is to be added. Three rules keep that
// finite, whatever follows what: a digest takes a message once, ever; each device
// makes the same entry for it; and it goes when the source that it came from
// removes it. A source is where the message was first, so those links form no cycle.
package digest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/state"
)

// MaxSources bounds the targets that one digest follows.
const MaxSources = 100

// ErrNewReaders marks the following of a source that not everyone can read, so that
// the digest may show its posts to people for whom they were not meant.
var ErrNewReaders = errors.New("the digest's readers may not be its source's")

const follows state.Table[following] = "digest-source" // digest; column: source

// following names both targets by the first links of their chains.
type following struct {
	Source target.ID `cbor:"1,keyasint"`
	// Ended stops the adding. What was added still goes when its source removes it.
	Ended bool `cbor:"2,keyasint,omitempty"`
	// Agreed is the digest's audience, once the owner has said that it may read the
	// source's posts.
	Agreed *target.Audience `cbor:"3,keyasint,omitempty"`
}

func lasting(tx outbox.Tx, t replica.Held) target.ID { return tx.Chain(t)[0].ID }

func keyOf(tx outbox.Tx, digest, source replica.Held) state.Key {
	id := lasting(tx, digest)
	return state.Key{Row: id[:], Column: lasting(tx, source).String()}
}

// readership returns who can come to read a target without being invited.
func readership(tx outbox.Tx, t replica.Held) target.Audience {
	charter, _ := tx.Charter(t.ID)
	if !t.Title.Usual().Read {
		return target.Invitees
	}
	return charter.Policy.Audience
}

// Follow has a digest take a source's posts, the earlier ones too. Unless agreed,
// it fails with [ErrNewReaders] for a source that is not public. Who is invited to
// either can change, so their present members make no difference.
func Follow(tx outbox.Tx, digest, source replica.Held, agreed bool) error {
	f, others := following{Source: lasting(tx, source)}, Sources(tx, digest)
	switch {
	case digest.Title.Kind != target.Digest || digest.Descriptor.Unstored:
		return wire.Invalid.Errorf("%q is not a digest that keeps posts; `ums new digest NAME` makes one", digest.Title.Name)
	case !digest.Owns():
		return fmt.Errorf("choosing what %q follows: %w", digest.Title.Name, target.ErrNotOwner)
	case tx.OwnCharter(digest.Access).Policy.Phase != target.Open:
		return wire.Closed.Errorf("%q is closed, and takes no more posts", digest.Title.Name)
	case source.ID == digest.ID:
		return wire.Invalid.Errorf("a digest cannot follow itself")
	case !source.Reads():
		return fmt.Errorf("following %q: %w", source.Title.Name, target.ErrNotReader)
	case source.Descriptor.Unstored:
		return wire.Invalid.Errorf("%q is live, so its posts may not be kept anywhere", source.Title.Name)
	case len(others) >= MaxSources && !slices.ContainsFunc(others, func(t replica.Held) bool { return t.ID == source.ID }):
		return wire.TooLarge.Errorf("a digest may follow %d targets; unfollow one, or follow another digest", MaxSources)
	case readership(tx, source) == target.Anyone:
	case !agreed:
		return ErrNewReaders
	default:
		f.Agreed = new(readership(tx, digest))
	}
	follows.Set(tx.State, keyOf(tx, digest, source), f)
	return nil
}

// Unfollow ends that. The digest keeps what it has taken.
func Unfollow(tx outbox.Tx, digest, source replica.Held) error {
	key := keyOf(tx, digest, source)
	f, ok := follows.Get(tx.State, key)
	if !ok || f.Ended {
		return wire.NotFound.Errorf("%q does not follow %q", digest.Title.Name, source.Title.Name)
	}
	f.Ended = true
	follows.Set(tx.State, key, f)
	return nil
}

// source is a target that a digest follows, or has followed.
type source struct {
	replica.Held
	following
	links []target.ID
	// withheld is set while the digest's readers are not ones that the owner has agreed to.
	withheld bool
}

func (s source) takes() bool { return !s.Ended && !s.withheld }

func linksOf(tx outbox.Tx, t replica.Held) (links []target.ID) {
	for _, link := range tx.Chain(t) {
		links = append(links, link.ID)
	}
	return links
}

// sourcesOf returns those that the user still reads, in an order that all devices share.
func sourcesOf(tx outbox.Tx, digest replica.Held) (all []source) {
	id := lasting(tx, digest)
	for _, field := range follows.Fields(tx.State, id[:]) {
		f, _ := follows.Value(field)
		if t, ok := tx.Head(f.Source); ok && !tx.HasLeft(t.ID) {
			allowed := readership(tx, t) == target.Anyone || f.Agreed != nil && readership(tx, digest) <= *f.Agreed
			all = append(all, source{t, f, linksOf(tx, t), !f.Ended && !allowed})
		}
	}
	return all
}

// Sources returns the targets that a digest follows, by name.
func Sources(tx outbox.Tx, digest replica.Held) (all []replica.Held) {
	for _, s := range sourcesOf(tx, digest) {
		if !s.Ended {
			all = append(all, s.Held)
		}
	}
	slices.SortFunc(all, func(a, b replica.Held) int { return cmp.Compare(a.Title.Name, b.Title.Name) })
	return all
}
