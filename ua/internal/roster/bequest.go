package roster

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/state"
)

// A handover gives an heir the very keys of a hosted leaver's targets, since the leaver is
// not there to wait for a consent. The heir's device then rotates each, without the leaver.
const legacies state.Table[keys.Address] = "legacy" // the latest link, when it came

// bequest is the body of a [tism.Bequest]: one link of a chain, and some of its roster.
type bequest struct {
	From    keys.Address   `cbor:"1,keyasint"`
	Charter target.Charter `cbor:"2,keyasint"`
	Secrets target.Secrets `cbor:"3,keyasint"`
	// Title is the leaver's for the chain, whose latest Links the heir may know by another.
	Title target.Title `cbor:"4,keyasint"`
	Links []target.ID  `cbor:"5,keyasint,omitempty"`
	// Next is the link's successor, which has come before it.
	Next target.ID     `cbor:"6,keyasint,omitzero"`
	Roll []target.Seat `cbor:"7,keyasint,omitempty"`
	// Last is set once all of the chain has come.
	Last bool `cbor:"8,keyasint,omitempty"`
}

// Legacy returns the links that the user owns of the chain that ends in a target, the latest first.
func (tx Tx) Legacy(head replica.Held) (links []target.ID) {
	for _, link := range slices.Backward(tx.Chain(head)) {
		if !link.Owns() {
			break
		}
		links = append(links, link.ID)
	}
	return links
}

// Bequests returns the bodies that give an heir those links, given their charters. They must
// be posted in order.
func (tx Tx) Bequests(charters []target.Charter) (bodies [][]byte) {
	const linksAtOnce, seatsAtOnce = 256, 64
	head, _ := tx.Held(charters[0].ID())
	first := bequest{From: tx.Self.Address(), Charter: charters[0], Secrets: tx.SecretsOf(head.ID), Title: head.Title}
	for _, charter := range charters[:min(len(charters), linksAtOnce)] {
		first.Links = append(first.Links, charter.ID())
	}
	parts := []bequest{first}
	for i, charter := range charters[1:] {
		parts = append(parts, bequest{From: first.From, Charter: charter, Secrets: tx.SecretsOf(charter.ID()), Title: head.Title, Next: charters[i].ID()})
	}
	for some := range slices.Chunk(tx.Seats(head.ID), seatsAtOnce) {
		part := first
		for _, seat := range some {
			part.Roll = append(part.Roll, seat.Seat)
		}
		parts = append(parts, part)
	}
	first.Last = true
	parts = append(parts, first)
	for _, part := range parts {
		bodies = append(bodies, codec.Encode(part))
	}
	return bodies
}

// takeBequest believes only the user's own server, and changes no target of which that has
// not shown the owner secret. Any of the user's devices may take one, any number of times.
func (tx Tx) takeBequest(a shelf.Arrival) error {
	if !tx.Self.IsInbox(a.In.Access) || !tx.Self.IsPresentGateway(a.Sender) {
		return errors.New("a handover that is not from your own server")
	}
	b, err := decode[bequest](a)
	if err != nil {
		return err
	}
	access, err := target.Unlock(b.Charter.Descriptor, b.Secrets)
	if err != nil || !access.Owns() || b.Charter.Verify() != nil || b.From.Check() != nil || !fitName(b.Title.Name) {
		return errors.New("a handover without the keys of its target")
	}
	t := replica.Held{Access: access, Home: b.Charter.Policy.Home, Title: tx.titleFor(b)}
	had, held := tx.Held(t.ID)
	if !held || !had.Owns() {
		if tx.Admit(t, b.Charter); tx.HasLeft(t.ID) {
			tx.Return(t)
		}
	}
	if next, ok := tx.Held(b.Next); ok && !tx.Replaced(t.ID) {
		tx.Link(t, b.Charter.Policy, next.ID)
	}
	for _, seat := range b.Roll {
		if seat.Member.Verify() == nil && tx.Trust(seat.Member) != people.Forged && seats.Count(tx.State, t.ID[:]) < MaxSeats {
			tx.Meet(seat.Member)
			seats.Init(tx.State, seatKey(t.ID, seat.Member), Seat{Seat: seat})
		}
	}
	if b.Last {
		legacies.Init(tx.State, state.Row(t.ID[:]), b.From)
	}
	return nil
}

// fitName refuses one that a folder cannot have, or that could be taken for an address.
func fitName(name string) bool {
	const longest = 500
	return name != "" && len(name) <= longest && utf8.ValidString(name) && !strings.ContainsFunc(name, func(r rune) bool { return r == '@' || unicode.IsControl(r) })
}

// titleFor returns the one by which the user knows a chain, or else the leaver's, under a
// name that is free.
func (tx Tx) titleFor(b bequest) target.Title {
	for _, id := range append(b.Links, b.Charter.ID(), b.Next) {
		if known, held := tx.Held(id); held && known.Title.Name != "" && !tx.HasLeft(id) {
			return known.Title
		}
	}
	title := b.Title
	for n := 2; ; n++ {
		_, named := tx.FindFolder(title.Name)
		if _, renamed := tx.Folder(shelf.IDOf(title.Name)); !named && !renamed {
			return title
		}
		title.Name = fmt.Sprintf("%s-%d", b.Title.Name, n)
	}
}

// Inherited returns the targets that were handed over to the user, with whom each came from.
func (tx Tx) Inherited() map[target.ID]keys.Address {
	all := map[target.ID]keys.Address{}
	for key, from := range legacies.All(tx.State) {
		all[target.ID(key.Row)] = from
	}
	return all
}
