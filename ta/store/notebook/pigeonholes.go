package notebook

import (
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/tism/filter"
)

const day = 24 * time.Hour

type pigeonhole struct {
	ID      wire.Pigeonhole `cbor:"1,keyasint"`
	Account keys.Name       `cbor:"2,keyasint"`
	Until   tism.Time       `cbor:"3,keyasint"`
	// Offer is nil in the pigeonhole of a query.
	Offer *offer `cbor:"4,keyasint,omitempty"`
	// Taken counts the notes that have come in the day that ends at DayEnds.
	Taken   int       `cbor:"5,keyasint,omitempty"`
	DayEnds tism.Time `cbor:"6,keyasint,omitempty"`
}

type offer struct {
	Filter  filter.Filter `cbor:"1,keyasint"`
	Key     wire.NoteKey  `cbor:"2,keyasint"`
	Created tism.Time     `cbor:"3,keyasint"`
}

// lease is the little of an offer that each sync looks at.
type lease struct {
	Until tism.Time `cbor:"1,keyasint"`
	Stale bool      `cbor:"2,keyasint,omitempty"`
}

func (p pigeonhole) payer() Payer     { return Payer{Account: p.Account} }
func (p pigeonhole) leaseKey() kv.Key { return kv.Join(kv.Word(p.Account), p.ID[:]) }
func (p pigeonhole) deadline() kv.Key { return kv.Join([]byte{pigeonholeEnds}, p.ID[:]) }

func (p pigeonhole) weight() int64 {
	if p.Offer != nil {
		return 8 << 10
	}
	return 256
}

// extend saves a pigeonhole, to last for a term from now.
func (b Book) extend(p pigeonhole, term time.Duration) {
	was := p.Until
	p.Until = b.Now.Add(term)
	b.Ledger.Reschedule(p.deadline(), was, p.Until)
	pigeonholes.Put(b.Tx, p.ID[:], p)
	if p.Offer != nil {
		l, _ := leases.Get(b.Tx, p.leaseKey())
		leases.Put(b.Tx, p.leaseKey(), lease{p.Until, l.Stale})
	}
}

func (b Book) open(p pigeonhole, term time.Duration) error {
	if err := b.Ledger.Afford(p.payer(), p.weight()); err != nil {
		return err
	}
	b.Ledger.Charge(p.payer(), p.weight())
	b.extend(p, term)
	return nil
}

func (b Book) close(p pigeonhole) {
	b.Ledger.Charge(p.payer(), -p.weight())
	b.Ledger.Reschedule(p.deadline(), p.Until, 0)
	leases.Delete(b.Tx, p.leaseKey())
	pigeonholes.Delete(b.Tx, p.ID[:])
}

var errTaken = wire.Exists.Errorf("this pigeonhole is in use")

// Open keeps a pigeonhole for as long as a new trail leads there. If there is none and
// create is set, it makes that of a query.
func (b Book) Open(account keys.Name, id wire.Pigeonhole, create bool) error {
	switch p, known := pigeonholes.Get(b.Tx, id[:]); {
	case !known && create:
		return b.open(pigeonhole{ID: id, Account: account}, wire.TrailTerm+day)
	case !known:
	case p.Account != account:
		return errTaken
	case p.Offer == nil && p.Until < b.Now.Add(wire.TrailTerm):
		b.extend(p, wire.TrailTerm+day)
	}
	return nil
}

// Owner returns whose a pigeonhole is, or nothing.
func (b Book) Owner(id wire.Pigeonhole) keys.Name {
	p, _ := pigeonholes.Get(b.Tx, id[:])
	return p.Account
}

// SetOffer carries out [wire.SetOffer]. Notes that a removed offer has taken still wait.
func (b Book) SetOffer(account keys.Name, change wire.OfferChange) error {
	p, known := pigeonholes.Get(b.Tx, change.Pigeonhole[:])
	l, _ := leases.Get(b.Tx, p.leaseKey())
	switch {
	case known && (p.Account != account || p.Offer == nil):
		return errTaken
	case known && change.Filter.IsZero():
		b.close(p)
	case known && change.Stale && l.Stale:
		p.Offer.Key = change.Key
		leases.Delete(b.Tx, p.leaseKey())
		b.extend(p, wire.OfferTerm)
	case known, change.Stale, change.Filter.IsZero():
	case leases.Count(b.Tx, kv.Range{Prefix: kv.Word(account)}) >= wire.MaxOffers:
		return wire.TooLarge.Errorf("you may have %d offers to take questions; join some with `or`, or remove one", wire.MaxOffers)
	default:
		return b.open(pigeonhole{ID: change.Pigeonhole, Account: account, Offer: &offer{change.Filter, change.Key, b.Now}}, wire.OfferTerm)
	}
	return nil
}

// offered returns the pigeonholes of an account's offers.
func (b Book) offered(account keys.Name) (all []pigeonhole) {
	prefix := kv.Word(account)
	for key := range leases.ScanKeys(b.Tx, kv.Range{Prefix: prefix}) {
		if p, ok := pigeonholes.Get(b.Tx, key[len(prefix):]); ok && p.Offer != nil {
			all = append(all, p)
		}
	}
	return all
}

// Offers returns those of an account.
func (b Book) Offers(account keys.Name) (all []wire.Offer) {
	for _, p := range b.offered(account) {
		l, _ := leases.Get(b.Tx, p.leaseKey())
		all = append(all, wire.Offer{Pigeonhole: p.ID, Filter: p.Offer.Filter, Key: p.Offer.Key, Created: p.Offer.Created, Until: p.Until, Stale: l.Stale})
	}
	return all
}

// Offering returns the accounts that have offers.
func (b Book) Offering() (all []keys.Name) {
	for key := range leases.ScanKeys(b.Tx, kv.Range{}) {
		if name := keys.Name(key[:len(key)-len(wire.Pigeonhole{})-1]); len(all) == 0 || all[len(all)-1] != name {
			all = append(all, name)
		}
	}
	return all
}

// Care says what an account's offers need: a day has passed since one was renewed, or one
// needs a new key.
func (b Book) Care(account keys.Name) (aged, stale bool) {
	for _, l := range leases.Scan(b.Tx, kv.Range{Prefix: kv.Word(account)}) {
		aged, stale = aged || l.Until < b.Now.Add(wire.OfferTerm-day), stale || l.Stale
	}
	return aged, stale
}

// Renew gives an account's offers a full term.
func (b Book) Renew(account keys.Name) {
	for _, p := range b.offered(account) {
		b.extend(p, wire.OfferTerm)
	}
}

// Outdate makes an account's offers stale.
func (b Book) Outdate(account keys.Name) {
	for _, p := range b.offered(account) {
		leases.Put(b.Tx, p.leaseKey(), lease{p.Until, true})
	}
}

// CloseAll takes no more notes for an account.
func (b Book) CloseAll(account keys.Name) {
	for _, p := range pigeonholes.Values(b.Tx, kv.Range{}) {
		if p.Account == account {
			b.close(p)
		}
	}
}

// Adopt gives an account the offers that it had at another agent, whatever room it has.
func (b Book) Adopt(account keys.Name, offers []wire.Offer) {
	for _, o := range offers {
		if p := (pigeonhole{ID: o.Pigeonhole, Account: account, Offer: &offer{o.Filter, o.Key, o.Created}}); b.Owner(p.ID) == "" {
			b.Ledger.Charge(p.payer(), p.weight())
			leases.Put(b.Tx, p.leaseKey(), lease{Stale: o.Stale})
			b.extend(p, wire.OfferTerm)
		}
	}
}
