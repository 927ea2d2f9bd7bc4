package moves

import (
	"cmp"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store/recordbook"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// planLife is how long a move that was begun can be gone on with. The new agent then
// gives up its copy.
const planLife = 7 * 24 * time.Hour

// plan returns the move to an address that an account has planned or made.
func plan(tx *tables.Tx, name keys.Name, to keys.Address) (tables.Departure, error) {
	d, ok := tables.Departures.Get(tx.Tx, kv.Word(name))
	if !ok || d.Notice.To.Address != to || tx.Account(name).Moved == "" && d.Planned.Add(planLife).Passed(tx.Now) {
		return d, wire.NotFound.Errorf("no move of %.64s to %.320s is under way", name, to)
	}
	return d, nil
}

// mayLeave returns what keeps an account from making a move.
func mayLeave(tx *tables.Tx, name keys.Name, p wire.MovePlan) error {
	card, _ := tables.Cards.Get(tx.Tx, kv.Word(name))
	running := slices.DeleteFunc(tx.ListBook().Page(name, ""), func(l wire.List) bool { return l.Ended })
	switch a := tx.Account(name); {
	case a.Moved != "":
		return tables.MovedTo(a.Moved)
	case tables.Vaults.Has(tx.Tx, kv.Word(name)):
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
	Device tables.Device
	wire.MovePlan
}

// Apply implements [store.Command].
func (c PlanMove) Apply(tx *tables.Tx) (wire.Nothing, error) {
	name := c.Device.Account
	if err := cmp.Or(standing(tx, c.Device), mayLeave(tx, name, c.MovePlan)); err != nil {
		return wire.Nothing{}, err
	}
	if old, _ := tables.Departures.Get(tx.Tx, kv.Word(name)); old.Notice.To != c.Notice.To {
		tx.DropRehomings(name)
	}
	tables.Departures.Put(tx.Tx, kv.Word(name), tables.Departure{MovePlan: c.MovePlan, Planned: tx.Now})
	return wire.Nothing{}, nil
}

// standing is that of a device now, which may have changed since its request was let in.
func standing(tx *tables.Tx, d tables.Device) error {
	d, _ = tables.Devices.Get(tx.Tx, d.Key[:])
	return d.Standing()
}

// Rehome is [wire.Rehome]. Each policy and claim has been checked against its target.
type Rehome struct {
	Device tables.Device
	wire.RehomeRequest
}

// Apply implements [store.Command].
func (c Rehome) Apply(tx *tables.Tx) ([]target.Charter, error) {
	name := c.Device.Account
	if err := standing(tx, c.Device); err != nil {
		return nil, err
	} else if _, err := plan(tx, name, c.To); err != nil {
		return nil, err
	}
	var last target.ID
	for _, r := range c.Rehomings {
		tables.Rehomings.Put(tx.Tx, tables.FollowKey(name, r.Target), r)
		last = r.Target
	}
	return unrehomed(tx, name, last, wire.MaxRehomings), nil
}

func unrehomed(tx *tables.Tx, name keys.Name, after target.ID, limit int) (charters []target.Charter) {
	tx.OwnedAfter(name, after, func(t *tables.Target, r wire.Rehoming) bool {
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
	Device tables.Device
	wire.Departure
	// Agent consents.
	Agent keys.Signer
}

// Apply implements [store.Command].
func (c Depart) Apply(tx *tables.Tx) (shut []keys.Public, _ error) {
	name := c.Device.Account
	d, err := c.check(tx)
	if err != nil {
		return nil, err
	}
	for _, r := range tables.Rehomings.Values(tx.Tx, kv.Range{Prefix: kv.Word(name)}) {
		if t, err := tx.Target(r.Target); err == nil && r.Policy != nil {
			t.Lineage.Owner, t.Lineage.Claim, t.Shared = c.To, r.Claim, true
			tx.Amend(t, &target.Charter{Descriptor: t.Charter.Descriptor, Policy: *r.Policy})
		}
	}
	tx.DropRehomings(name)
	d.Notice, d.Offers = d.Notice.Countersign(c.Agent), tx.Notes().Offers(name)
	tables.Departures.Put(tx.Tx, kv.Word(name), d)
	tables.Itineraries.Put(tx.Tx, kv.Word(name), tables.Itinerary{Moves: append(d.Earlier, d.Notice)})
	a := tx.Account(name)
	a.Moved, a.Moves, a.Revocations = c.To, d.Notice.Serial, a.Revocations+1
	tables.Accounts.Put(tx.Tx, kv.Word(name), a)
	tx.AddressBook().Leave(name, a.Created)
	tx.Notes().CloseAll(name)
	tx.Hooks().RemoveAll(name)
	for _, device := range tx.DevicesOf(name) {
		device.Moved, shut = c.To, append(shut, device.Key)
		tables.Devices.Put(tx.Tx, device.Key[:], device)
	}
	return shut, nil
}

func (c Depart) check(tx *tables.Tx) (tables.Departure, error) {
	name := c.Device.Account
	if err := standing(tx, c.Device); err != nil {
		return tables.Departure{}, err
	}
	d, err := plan(tx, name, c.To)
	if err == nil {
		err = mayLeave(tx, name, d.MovePlan)
	}
	switch used := tx.AccountUsed(name); {
	case err != nil:
		return d, err
	case used > c.Quota:
		return d, tooSmall(c.To, c.Quota, used)
	case len(unrehomed(tx, name, target.ID{}, 1)) > 0, len(tx.Notes().Filled(name)) > 0:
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

// Apply implements [store.Command].
func (c Relinquish) Apply(tx *tables.Tx) (target.ID, error) {
	d, err := c.plan(tx)
	switch {
	case err != nil || d.Relinquished:
		return target.ID{}, err
	case tx.Account(c.Name).Moved == "":
		return target.ID{}, wire.Denied.Errorf("%s has not left", c.Name)
	case disownNext(tx, c.Name, &c.After, func(t *tables.Target) bool { return t.Lineage.Owner == c.To }):
		return c.After, nil
	}
	tx.Records().ReleaseAll(recordbook.Account(c.Name))
	d.Relinquished, d.Offers, tx.Erased = true, nil, true
	tables.Departures.Put(tx.Tx, kv.Word(c.Name), d)
	return target.ID{}, nil
}
