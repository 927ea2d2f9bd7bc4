package people

import (
	"fmt"
	"slices"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

// MoveLetter is the type of a body that has its sender's [Trail].
const MoveLetter tism.Type = "application/x.ums-move"

// Both tables only grow, so no device that is behind, and no old notice, can lead
// someone's mail back. They go by address and not by root key, since a revoked device
// can sign a notice between any two addresses of its own.
const (
	moved state.Table[step]         = "moved" // address; column: the step's root key and serial
	came  state.Table[keys.Address] = "came"  // address; column: one that was left for it
)

// step says where someone went from an address. It counts while their root is its pin.
type step struct {
	Root keys.Public  `cbor:"1,keyasint"`
	To   keys.Address `cbor:"2,keyasint"`
	// Serial is that of the notice by which they arrived.
	Serial int `cbor:"3,keyasint"`
}

// lastStep returns the latest step from an address, or the zero one.
func (tx Tx) lastStep(address keys.Address) (last step) {
	for _, s := range moved.Columns(tx.State, []byte(address)) {
		if pin, _ := tx.Pinned(address); s.Root == pin && s.Serial > last.Serial {
			last = s
		}
	}
	return last
}

// Present returns the address that someone has now, given any that they have had.
func (tx Tx) Present(address keys.Address) keys.Address {
	if tx.Self.Is(address) {
		return tx.Self.Address()
	}
	for serial := 0; ; {
		s := tx.lastStep(address)
		if s.Serial <= serial {
			return address
		}
		address, serial = s.To, s.Serial
	}
}

// Addresses returns all that someone is known to have had, the present one first.
func (tx Tx) Addresses(address keys.Address) []keys.Address {
	all := []keys.Address{tx.Present(address)}
	add := func(former keys.Address) {
		if !slices.Contains(all, former) && tx.Present(former) == all[0] {
			all = append(all, former)
		}
	}
	if all[0] == tx.Self.Address() {
		for _, n := range tx.Self.Moves {
			add(n.From.Address)
		}
		return all
	}
	for asked := 0; asked != len(all); asked++ { // all grows meanwhile
		for _, former := range came.Columns(tx.State, []byte(all[asked])) {
			add(former)
		}
	}
	return all
}

// Trail is some of one account's notices, in order and with none missing between them.
type Trail target.Moves

// Last returns the latest notice, or the zero one.
func (t Trail) Last() target.MoveNotice { return target.Moves(t).Last() }

// Domains returns those that the notices lead away from.
func (t Trail) Domains() (all []keys.Domain) {
	for _, n := range t {
		all = append(all, n.From.Address.Domain())
	}
	return all
}

// Sound reports whether there are notices, they follow each other, and their signatures hold.
func (t Trail) Sound() bool {
	for i, n := range t {
		if n.Verify() != nil || i > 0 && (n.Identity.Root != t[0].Identity.Root || n.Serial != t[i-1].Serial+1 || n.From.Address != t[i-1].To.Address) {
			return false
		}
	}
	return len(t) > 0
}

// departures returns the places in a sound trail from which all notices can be believed,
// and that leave an address which is known to have been their signer's. Anyone can name
// another's address as one that they have passed through.
func (tx Tx) departures(t Trail) (places []int) {
	believed := false
	for i, n := range t {
		from := n.From.Address
		vouched := slices.Contains(tx.issuersGiven(from.Domain(), nil), n.From.Agent) &&
			n.From.Agent.Verify("move consent", codec.Encode(n.Relocation), n.Consent) == nil
		// That carries a trail past an agent whose key is not known. It cannot begin one,
		// since whoever signed the notice before may have named any key.
		named := believed && t[i-1].To.Agent == n.From.Agent
		current := n.Identity.Generation >= tx.Latest(from) && (!believed || n.Identity.Generation >= t[i-1].Identity.Generation)
		believed = n.ByRoot || (vouched || named) && current
		switch pin, pinned := tx.Pinned(from); {
		case !believed:
			places = nil
		case pinned && pin == n.Identity.Root && (vouched || n.ByRoot), !pinned && vouched:
			places = append(places, i)
		}
	}
	return places
}

// Leads reports whether a sound trail can be believed from an address to its end.
func (tx Tx) Leads(t Trail, from keys.Address) bool {
	return slices.ContainsFunc(tx.departures(t), func(i int) bool { return t[i].From.Address == from })
}

// Follow takes in what is new and can be believed in a sound trail, and reports whether
// anything was. The caller must have seen the signer's root key at its last address,
// on a card or in a certificate that is verified.
func (tx Tx) Follow(t Trail) (news bool) {
	root := t.Last().Identity.Root
	if pin, pinned := tx.Pinned(t.Last().To.Address); pinned && pin != root || root == tx.Self.Root() {
		return false
	}
	places := tx.departures(t)
	for i, place := range places {
		from, arrival := t[place].From.Address, t.Last()
		if i+1 < len(places) {
			arrival = t[places[i+1]-1]
		}
		// An agent that someone has left has no more say in where they go.
		if t[place].Serial <= tx.lastStep(from).Serial || tx.Present(from) != from {
			continue
		}
		to := arrival.To.Address
		tx.pinFirst(from, root)
		tx.pinFirst(to, root)
		moved.Init(tx.State, state.Key{Row: []byte(from), Column: fmt.Sprintf("%s %d", root, arrival.Serial)}, step{root, to, arrival.Serial})
		came.Init(tx.State, state.Key{Row: []byte(to), Column: string(from)}, from)
		tx.SeeIdentity(to, arrival.Identity)
		news = true
	}
	if news {
		tx.review(t.Last().To.Address)
	}
	return news
}
