package wire

import (
	"cmp"
	"fmt"
	"time"

	"example.org/ums/keys"
	"example.org/ums/target"
)

// The operations that find public targets, and mirrors, in the directory.
var (
	// FindTargets returns the public targets of the tree that have all the words of a text.
	FindTargets = Op[string, Sightings]{"find", quick}
	// AwaitListing returns once the directory says of a folded name what the agent does,
	// be that a listing or none.
	AwaitListing = Op[string, Nothing]{"find-settle", quick}
	// InTree reports whether the agent knows of any other member of a tree.
	InTree = Op[Nothing, bool]{"in-tree", quick}
	// PickMirrors returns agents that offer mirror space, and have just said that they
	// have some for this one. They may be fewer than were wished for.
	PickMirrors = Op[MirrorWish, MirrorPicks]{"mirror-pick", 3 * time.Minute}
	// MirrorRoom returns how many more bytes the agent would keep as a home at the caller's word.
	MirrorRoom = Op[Nothing, int64]{"mirror-room", quick}
)

const (
	// MaxSought bounds the text of [FindTargets], in bytes.
	MaxSought = 512
	// MaxSightings bounds its answer.
	MaxSightings = 100
	// MinMirrorRoom is the least room for which an agent is picked as a mirror, in bytes.
	MinMirrorRoom = 1 << 20
)

// PublicTarget is what an agent tells its tree of one.
type PublicTarget struct {
	Domain keys.Domain `cbor:"1,keyasint"`
	Name   string      `cbor:"2,keyasint"`
	Kind   target.Kind `cbor:"3,keyasint"`
	Topic  string      `cbor:"4,keyasint,omitempty"`
}

// Check refuses what no honest agent lists.
func (t PublicTarget) Check() error {
	if _, known := t.Kind.Preset(); !known {
		return fmt.Errorf("%.40q is no kind of target", string(t.Kind))
	}
	return cmp.Or(t.Domain.Check(), CheckOpenName(t.Name), target.CheckTopic(t.Topic))
}

// KeySource says how an agent knows that a key is a domain's. A greater one is better.
type KeySource uint8

// The sources.
const (
	KeyUnchecked KeySource = iota // the domain's own word, and DNS did not answer
	KeyFromTree                   // the domain's own word, and DNS has nothing against it
	KeyFromDNS
	KeyFromLink
	KeyIsOwn
)

// Verified reports whether anyone but the key's holder says so.
func (s KeySource) Verified() bool { return KeyFromDNS <= s && s <= KeyIsOwn }

func (s KeySource) String() string {
	if s > KeyIsOwn {
		s = KeyUnchecked
	}
	return [...]string{"unchecked", "tree", "dns", "link", "own"}[s]
}

// Sighting is a public target that was found, and what is known of the key that signed for it.
type Sighting struct {
	PublicTarget `cbor:"1,keyasint"`
	Key          KeySource `cbor:"2,keyasint,omitempty"`
}

// Sightings are the answer to [FindTargets], the best first.
type Sightings struct {
	Found []Sighting `cbor:"1,keyasint,omitempty"`
	// More counts those past [MaxSightings].
	More int `cbor:"2,keyasint,omitempty"`
	// Trouble is set if the directory did not answer in full, so that some may be missing.
	Trouble *Error `cbor:"3,keyasint,omitempty"`
}

// MirrorOffer is the room that an agent gives the members of its tree that are not
// linked to it, in bytes. The zero one gives none.
type MirrorOffer struct {
	Total int64 `cbor:"1,keyasint"`
	Each  int64 `cbor:"2,keyasint"`
}

// MirrorWish asks for some mirrors, other than the agent itself and the domains named.
type MirrorWish struct {
	Count  int           `cbor:"1,keyasint"`
	Except []keys.Domain `cbor:"2,keyasint,omitempty"`
	// For is the account's target that they must have room for, if that is there already.
	For target.ID `cbor:"3,keyasint,omitzero"`
}

// MirrorPicks are the answers of the agents that were asked.
type MirrorPicks struct {
	Willing  []MirrorAnswer `cbor:"1,keyasint,omitempty"`
	Declined []MirrorAnswer `cbor:"2,keyasint,omitempty"`
}

// MirrorAnswer is the Room that an agent has, in bytes, or the Reason why it was passed over.
type MirrorAnswer struct {
	Domain keys.Domain `cbor:"1,keyasint"`
	Room   int64       `cbor:"2,keyasint,omitempty"`
	Reason *Error      `cbor:"3,keyasint,omitempty"`
}
