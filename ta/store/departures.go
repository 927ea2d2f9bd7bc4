package store

import (
	"cmp"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store/recordbook"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// planLife is how long a move that was begun can be gone on with. The new agent then
// gives up its copy.
const planLife = 7 * 24 * time.Hour

// departure is a move away from here, planned or made.
type departure struct {
	wire.MovePlan `cbor:"1,keyasint"`
	Planned       tism.Time `cbor:"2,keyasint"`
	// Offers are those that the account had when it left.
	Offers []wire.Offer `cbor:"3,keyasint,omitempty"`
	// Relinquished is set once the account owns none of the targets that went along.
	Relinquished bool `cbor:"4,keyasint,omitempty"`
}

// plan returns the move to an address that an account has planned or made.
func (tx *tx) plan(name keys.Name, to keys.Address) (departure, error) {
	d, ok := departures.Get(tx.Tx, kv.Word(name))
	if !ok || d.Notice.To.Address != to || tx.account(name).Moved == "" && d.Planned.Add(planLife).Passed(tx.now) {
		return d, wire.NotFound.Errorf("no move of %.64s to %.320s is under way", name, to)
	}
	return d, nil
}

// mayLeave returns what keeps an account from making a move.
func (tx *tx) mayLeave(name keys.Name, p wire.MovePlan) error {
	card, _ := cards.Get(tx.Tx, kv.Word(name))
	running := slices.DeleteFunc(tx.listbook().Page(name, ""), func(l wire.List) bool { return l.Ended })
	switch a := tx.account(name); {
	case a.Moved != "":
		return movedTo(a.Moved)
	case vaults.Has(tx.Tx, kv.Word(name)):
		return wire.Unsupported.Errorf("a hosted account cannot move")
	case len(running) > 0:
		return wire.Unsupported.Errorf("the mailing list %s cannot move; close it first, with `ums list close`", running[0].Address)
	case p.Notice.Identity != card.Identity || p.Notice.From.Address != card.Address || len(p.Earlier) < a.Moves:
		return wire.Denied.Errorf("this move is not one of %s as it is now", card.Address)
	}
	return nil
}

// PlanMove is [wire.PlanMove]. Its signatures have been checked.
type PlanMove struct {
	Device Device
	wire.MovePlan
}

//nolint:unparam // The results are those of every [Command].
func (c PlanMove) apply(tx *tx) (wire.Nothing, error) {
	name := c.Device.Account
	if err := cmp.Or(tx.standing(c.Device), tx.mayLeave(name, c.MovePlan)); err != nil {
		return wire.Nothing{}, err
	}
	if old, _ := departures.Get(tx.Tx, kv.Word(name)); old.Notice.To != c.Notice.To {
		tx.dropRehomings(name)
	}
	departures.Put(tx.Tx, kv.Word(name), departure{MovePlan: c.MovePlan, Planned: tx.now})
	return wire.Nothing{}, nil
}

// standing is that of a device now, which may have changed since its request was let in.
func (tx *tx) standing(d Device) error {
	d, _ = devices.Get(tx.Tx, d.Key[:])
	return d.standing()
}

// dropPlan ends a move that has yet to be made. A device that is shut out must not go on
// reading the account through an agent of its choice, nor leave policies for a later move.
func (tx *tx) dropPlan(name keys.Name) {
	departures.Delete(tx.Tx, kv.Word(name))
	tx.dropRehomings(name)
}

func (tx *tx) dropRehomings(name keys.Name) {
	for _, key := range rehomings.Keys(tx.Tx, kv.Range{Prefix: kv.Word(name)}) {
		rehomings.Delete(tx.Tx, key)
	}
}

// Rehome is [wire.Rehome]. Each policy and claim has been checked against its target.
type Rehome struct {
	Device Device
	wire.RehomeRequest
}

func (c Rehome) apply(tx *tx) ([]target.Charter, error) {
	name := c.Device.Account
	if err := tx.standing(c.Device); err != nil {
		return nil, err
	} else if _, err := tx.plan(name, c.To); err != nil {
		return nil, err
	}
	var last target.ID
	for _, r := range c.Rehomings {
		rehomings.Put(tx.Tx, followKey(name, r.Target), r)
		last = r.Target
	}
	return tx.unrehomed(name, last, wire.MaxRehomings), nil
}

// ownedAfter visits an account's own targets after one, until visit says to stop.
func (tx *tx) ownedAfter(name keys.Name, after target.ID, visit func(*Target, wire.Rehoming) bool) {
	for key, f := range follows.Scan(tx.Tx, kv.Range{Prefix: kv.Word(name), After: followKey(name, after)}) {
		if f.Grant != nil {
			continue
		}
		t, _ := targets.Get(tx.Tx, f.Target[:])
		if r, _ := rehomings.Get(tx.Tx, key); !visit(&t, r) {
			return
		}
	}
}

func (tx *tx) unrehomed(name keys.Name, after target.ID, limit int) (charters []target.Charter) {
	tx.ownedAfter(name, after, func(t *Target, r wire.Rehoming) bool {
		if r.Replaces != t.Charter.Policy.Signature {
			charters = append(charters, t.Charter)
		}
		return len(charters) < limit
	})
	return charters
}

// Depart is [wire.Depart]. Its result is the keys of the account's devices, which are
// now shut out.
type Depart struct {
	Device Device
	wire.Departure
	// Agent consents.
	Agent keys.Signer
}

func (c Depart) apply(tx *tx) (shut []keys.Public, _ error) {
	name := c.Device.Account
	d, err := c.check(tx)
	if err != nil {
		return nil, err
	}
	for _, r := range rehomings.Values(tx.Tx, kv.Range{Prefix: kv.Word(name)}) {
		if t, err := tx.target(r.Target); err == nil && r.Policy != nil {
			t.Lineage.Owner, t.Lineage.Claim, t.Shared = c.To, r.Claim, true
			tx.amend(t, &target.Charter{Descriptor: t.Charter.Descriptor, Policy: *r.Policy})
		}
	}
	tx.dropRehomings(name)
	d.Notice, d.Offers = d.Notice.Countersign(c.Agent), tx.notes().Offers(name)
	departures.Put(tx.Tx, kv.Word(name), d)
	itineraries.Put(tx.Tx, kv.Word(name), itinerary{Moves: append(d.Earlier, d.Notice)})
	a := tx.account(name)
	a.Moved, a.Moves, a.Revocations = c.To, d.Notice.Serial, a.Revocations+1
	accounts.Put(tx.Tx, kv.Word(name), a)
	tx.book().Leave(name, a.Created)
	tx.notes().CloseAll(name)
	tx.hooks().RemoveAll(name)
	for _, device := range tx.devicesOf(name) {
		device.Moved, shut = c.To, append(shut, device.Key)
		devices.Put(tx.Tx, device.Key[:], device)
	}
	return shut, nil
}

func (c Depart) check(tx *tx) (departure, error) {
	name := c.Device.Account
	if err := tx.standing(c.Device); err != nil {
		return departure{}, err
	}
	d, err := tx.plan(name, c.To)
	if err == nil {
		err = tx.mayLeave(name, d.MovePlan)
	}
	switch used := tx.accountUsed(name); {
	case err != nil:
		return d, err
	case used > c.Quota:
		return d, tooSmall(c.To, c.Quota, used)
	case len(tx.unrehomed(name, target.ID{}, 1)) > 0, len(tx.notes().Filled(name)) > 0:
		return d, wire.Unavailable.Errorf("the account has changed meanwhile")
	}
	return d, nil
}

func tooSmall(to keys.Address, quota, used int64) error {
	return wire.Full.Errorf("%s may store %s, and the account has %s; ask for more there, with `umsd user quota %s SIZE`, or delete some mail",
		to, humanize.IBytes(uint64(quota)), humanize.IBytes(uint64(used)), to.Name())
}

// Relinquish takes the next target after one out of an account that has left, once its
// new agent has everything. Its result is that target, and zero after the last.
type Relinquish struct {
	Heir
	After target.ID
}

func (c Relinquish) apply(tx *tx) (target.ID, error) {
	d, err := c.plan(tx)
	switch {
	case err != nil || d.Relinquished:
		return target.ID{}, err
	case tx.account(c.Name).Moved == "":
		return target.ID{}, wire.Denied.Errorf("%s has not left", c.Name)
	case tx.disownNext(c.Name, &c.After, func(t *Target) bool { return t.Lineage.Owner == c.To }):
		return c.After, nil
	}
	tx.records().ReleaseAll(recordbook.Account(c.Name))
	d.Relinquished, d.Offers, tx.erased = true, nil, true
	departures.Put(tx.Tx, kv.Word(c.Name), d)
	return target.ID{}, nil
}
