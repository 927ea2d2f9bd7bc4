package wire

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

// The operations by which the agents of a tree know and reach each other.
var (
	// Roll returns what has changed in a neighbour's roll of members after a cursor.
	// If nothing has, it waits for up to [RollWait].
	Roll = Op[RollCursor, RollPage]{"roll", quick}
	// Tunnel passes a segment one step towards a member, and returns once that has it.
	Tunnel = Op[Segment, Nothing]{"tunnel", quick}
	// Members returns one page of the operator's roll, after the domain named.
	Members = Op[keys.Domain, []Membership]{"member-ls", quick}
)

const (
	// RollWait is how long [Roll] waits for a change.
	RollWait = 15 * time.Second
	// MaxLease is the longest that a member's card may hold.
	MaxLease = time.Hour
	// MaxCardEndpoints bounds the addresses on a card.
	MaxCardEndpoints = 4
	// MaxParents bounds those that one agent may name.
	MaxParents = 8
	// MaxSegment bounds the data of a [Segment], in bytes.
	MaxSegment = 256 << 10

	// cardSkew is how far ahead of its reader's clock a card may be dated.
	cardSkew = 10 * time.Minute
)

// MemberClaim is what an agent says of itself to its tree. Nobody vouches for the domain.
type MemberClaim struct {
	Link PeerLink `cbor:"1,keyasint"`
	// Started is when the agent did. Its connections from before are gone.
	Started tism.Time `cbor:"2,keyasint"`
	// Issued is also the serial: of two cards with one key, the later holds.
	Issued  tism.Time `cbor:"3,keyasint"`
	Expires tism.Time `cbor:"4,keyasint"`
	// Awaits has the agent's parents, for as long as it has not heard of the rest of its tree.
	Awaits []keys.Domain `cbor:"5,keyasint,omitempty"`
}

// MemberCard is a claim, signed with the key in it.
type MemberCard struct {
	MemberClaim `cbor:"1,keyasint"`
	Signature   keys.Signature `cbor:"2,keyasint"`
}

// Sign makes a card of the claim.
func (c MemberClaim) Sign(signer keys.Signer) *MemberCard {
	return &MemberCard{c, signer.Sign("member card", codec.Encode(c))}
}

// Verify checks the card's form and signature. It reads no clock.
func (c *MemberCard) Verify() error {
	switch {
	case len(c.Link.Endpoints) > MaxCardEndpoints:
		return fmt.Errorf("%w card: it has over %d addresses", codec.ErrMalformed, MaxCardEndpoints)
	case len(c.Awaits) > MaxParents || slices.ContainsFunc(c.Awaits, func(d keys.Domain) bool { return d.Check() != nil }):
		return fmt.Errorf("%w card: it names over %d parents, or one that is no domain", codec.ErrMalformed, MaxParents)
	case !c.Issued.Valid() || !c.Expires.Valid() || c.Expires <= c.Issued || c.Expires.Sub(c.Issued) > MaxLease:
		return fmt.Errorf("%w card: its lease is empty, or longer than %v", codec.ErrMalformed, MaxLease)
	}
	return cmp.Or(c.Link.Check(), c.Link.Key.Verify("member card", codec.Encode(c.MemberClaim), c.Signature))
}

// Holds reports whether the card has neither expired nor been dated too far ahead.
func (c *MemberCard) Holds(now tism.Time) bool {
	return now < c.Expires && c.Issued <= now.Add(cardSkew)
}

// RollCursor is how far one agent has read another's roll. The zero one is the start.
type RollCursor struct {
	// Edition is random. The numbers of one mean nothing in another.
	Edition uint64 `cbor:"1,keyasint,omitempty"`
	Change  uint64 `cbor:"2,keyasint,omitempty"`
}

// RollPage is a run of changes. If its edition is another than was asked for, it
// is the start of the roll, and nothing that was said before still holds.
type RollPage struct {
	Next    RollCursor `cbor:"1,keyasint"`
	Notices []Notice   `cbor:"2,keyasint,omitempty"`
}

// Notice is how one name now stands in a roll.
type Notice struct {
	Domain keys.Domain `cbor:"1,keyasint"`
	// Card is nil if the name is no longer a member's.
	Card *MemberCard `cbor:"2,keyasint,omitempty"`
	// Behind says that the reader can reach the member through the roll's agent.
	Behind bool `cbor:"3,keyasint,omitempty"`
}

// Stream names a connection through the tree. Whoever opens it chooses it at random.
type Stream [16]byte

// Segment is the next bytes of a stream, in one direction.
type Segment struct {
	From   keys.Domain `cbor:"1,keyasint"`
	To     keys.Domain `cbor:"2,keyasint"`
	Stream Stream      `cbor:"3,keyasint"`
	// Number counts from 1 in each direction. Number 0 opens the stream, and has no data.
	Number uint64 `cbor:"4,keyasint,omitempty"`
	Data   []byte `cbor:"5,keyasint,omitempty"`
	// Last ends the stream, both ways.
	Last bool `cbor:"6,keyasint,omitempty"`
}

// Membership is another member, as the operator is shown it.
type Membership struct {
	Link PeerLink `cbor:"1,keyasint"`
	// Via is the neighbour behind which it is, and empty while it is away.
	Via     keys.Domain `cbor:"2,keyasint,omitempty"`
	Expires tism.Time   `cbor:"3,keyasint"`
	// Stats is set if the member has been asked anything.
	Stats *PeerStats `cbor:"4,keyasint,omitempty"`
}

// Census counts the members of a tree, the agent itself among them.
type Census struct {
	Members int `cbor:"1,keyasint"`
	// Away is how many of them the tree does not lead to just now.
	Away int `cbor:"2,keyasint,omitempty"`
}
