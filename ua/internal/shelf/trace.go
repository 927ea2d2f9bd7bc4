package shelf

import (
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/present"
)

// TrustIn returns how far a message's author can be believed.
func (tx Tx) TrustIn(m Message) people.Trust {
	switch {
	case m.Unreadable:
		return people.Forged
	case m.Head.Origin != "":
		return people.Unsigned
	case m.WasVerified && tx.Retired(m.Head.Author):
		return people.Verified
	}
	trust := tx.Trust(m.Head.Author)
	if sent := len(m.Recipients) > 0 && tx.isSelf(m.Head.Author); trust == people.Superseded && (m.WasVerified || sent) {
		return people.Verified
	}
	return trust
}

// Via returns who put a message before the user, unless that is who it is from.
// Mail with an origin is from nobody that a signature shows, so its poster is
// named even if they sealed it, unless they are the user or their gateway.
func (tx Tx) Via(m Message) (keys.Certificate, bool) {
	sender, author := m.Sender(), m.Head.Author
	if m.Head.Origin != "" {
		return sender, !tx.isSelf(sender) && !tx.isGateway(sender)
	}
	return sender, sender.Address != author.Address && tx.Present(sender.Address) != tx.Present(author.Address) || sender.Identity.Root != author.Identity.Root
}

func (tx Tx) isSelf(c keys.Certificate) bool {
	return tx.Self.Is(c.Address) && c.Identity.Root == tx.Self.Root()
}

func (tx Tx) isGateway(c keys.Certificate) bool {
	return tx.Self.IsGateway(c)
}

func (tx Tx) traceOf(m Message) present.Trace {
	trace := present.Trace{Trust: tx.TrustIn(m), DeliveredTo: m.Posts[0].DeliveredTo, Own: tx.isSelf(m.Head.Author), Reader: tx.Self.Domain()}
	trace.Own = trace.Own && trace.Trust != people.Superseded
	if alias := m.Alias(); alias != "" && len(trace.DeliveredTo) == 0 {
		trace.DeliveredTo = []string{string(alias)}
	}
	// No server speaks for another's domain, nor for someone who has a key.
	if as, author := keys.Address(m.Head.From), m.Head.Author; m.Head.Origin == "" && as != "" && author.Licensed(as, m.Head.Licence) {
		_, pinned := tx.Pinned(as)
		if !pinned && (as.Domain() == author.Address.Domain() || author.Issuer == tx.Self.Agent.Key) {
			trace.As = as
		}
	}
	if via, ok := tx.Via(m); ok {
		trace.Via = via.Address
	}
	return trace
}

// Presented returns what [present] needs of a message. The board is that of one of
// its copies, or nil.
func (m Message) Presented(on *present.Board) present.Message {
	return present.Message{
		ID: m.ID, Summary: m.Head.Summary, Signer: m.Head.Author.Address, Size: m.Size, Sketch: m.Head.Sketch,
		Unreadable: m.Unreadable, Trace: m.Trace, Board: on,
	}
}

// boardOf returns the board that a post is on, if its target is a shared one.
func boardOf(a Arrival) *present.Board {
	if !a.In.Shared() {
		return nil
	}
	board := &present.Board{Name: a.In.Title.Name}
	if a.In.Posts() {
		board.Tag = present.TagOf(a.In.ID)
	}
	return board
}

// Board returns the board of the post that made a copy, or made what it is a copy
// of. Private mail has none, even in the folder of a target that it is also in.
func (m Message) Board(c Copy) *present.Board {
	origin := c.Slot.origin()
	if at := slices.IndexFunc(m.Posts, func(p post) bool { return p.slot() == origin }); at >= 0 && origin != firstSlot {
		return m.Posts[at].Board
	}
	return nil
}
