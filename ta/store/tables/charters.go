package tables

import (
	"cmp"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/replication"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Supports refuses a charter whose promises this agent would not keep.
func (tx *Tx) Supports(t *Target, c *target.Charter) error {
	homes := c.Policy.Homes()
	switch {
	case c.Descriptor.Unstored && len(homes) > 1:
		return wire.Unsupported.Errorf("a target that stores nothing has nothing to mirror")
	case t.Role != PlainRole && len(Except(homes, tx.Domain)) > 0:
		return wire.Unsupported.Errorf("an account's inbox and state log have %s as their one home", tx.Domain)
	case t.Lineage.Owner == "" && !slices.Contains(homes, tx.Domain):
		return wire.Unsupported.Errorf("a target whose homes are all elsewhere needs its owner's claim")
	}
	return nil
}

// Create is [Tx.Establish] for a target that has no past.
func (tx *Tx) Create(owner keys.Name, c *target.Charter, role TargetRole) error {
	return tx.Establish(&Target{Charter: *c, Owner: owner, Role: role})
}

// Establish adds a new target to its owner's account.
func (tx *Tx) Establish(t *Target) error {
	id := t.Charter.ID()
	if Targets.Has(tx.Tx, id[:]) {
		return wire.Exists.Errorf("this target exists already")
	}
	if err := cmp.Or(tx.Supports(t, &t.Charter), tx.Afford(t.Payer(), TargetWeight, Essential, Yours)); err != nil {
		return err
	}
	tx.AddFollow(t.Owner, Follow{Target: id})
	tx.Place(t)
	tx.AddTarget(t)
	return nil
}

// Raze deletes a target that has no entries, whoever follows it.
func (tx *Tx) Raze(id target.ID) {
	for _, name := range tx.FollowersOf(id) {
		f, _ := Follows.Get(tx.Tx, FollowKey(name, id))
		tx.Unfollow(name, f)
	}
	if t, ok := Targets.Get(tx.Tx, id[:]); ok {
		tx.ReleaseAll(id)
		tx.ForgetCorrespondents(id)
		tx.ForgetTarget(&t)
	}
	Replicated.Delete(tx.Tx, id[:])
	delete(tx.homes, id)
	tx.Board().Review(id)
	tx.Changes.Policies = append(tx.Changes.Policies, id)
}

// Reassign changes who pays for a target.
func (tx *Tx) Reassign(t *Target, change func()) {
	tx.Charge(t.CharterPayer(), -t.CharterWeight())
	change()
	tx.Charge(t.CharterPayer(), t.CharterWeight())
	t.Away = t.AwayFrom(tx.Domain)
	tx.Recharge(t)
	tx.Publish(t)
}

// Amend gives a target a policy if that supersedes its present one, and reports
// whether it did. Those who keep a target owe the news to the others who do.
func (tx *Tx) Amend(t *Target, c *target.Charter) bool {
	was := t.Charter.Policy
	if !c.Policy.Supersedes(&was) {
		return false
	}
	if t.Kept() && copiesBodies(was.Terms) && !copiesBodies(c.Policy.Terms) {
		// The posters have let go of the bodies so far.
		t.Lineage.Copied = tx.Now
	}
	t.Charter, t.Sealed = *c, t.Sealed && was.Final == c.Policy.Final
	t.AddFormer(was.Homes())
	tx.Place(t)
	if t.Kept() && (was.Quorum != c.Policy.Quorum || !slices.Equal(was.Homes(), c.Policy.Homes())) {
		tx.OweCorrespondents(t)
	}
	tx.Publish(t)
	return true
}

func copiesBodies(terms target.Terms) bool {
	return replication.HomesTakeBody(terms, tism.Strategy{})
}

// AddFormer remembers those of some homes that no longer keep the target.
func (t *Target) AddFormer(homes []keys.Domain) {
	former := Except(Union(homes, t.Lineage.Former), t.Keepers()...)
	t.Lineage.Former = former[:min(len(former), wire.MaxFormer)]
}

// Place works out what a new policy makes of this agent.
func (tx *Tx) Place(t *Target) {
	if t.Amended = tx.Now; t.Kept() {
		t.Away = t.AwayFrom(tx.Domain)
		t.Untold = tx.Others(t)
		if t.Shared = t.Shared || len(t.Untold) > 0; t.Awaited {
			t.Untold = nil
		}
	}
}

// HasDuties reports whether the agent has something to do with other agents
// about the target's policy.
func (t *Target) HasDuties() bool {
	return len(t.Untold) > 0 || t.Heralding || t.Leaving() || t.Unsealed()
}

// AddTarget stores a target that is new here, and charges for its charter.
func (tx *Tx) AddTarget(t *Target) {
	id := t.Charter.ID()
	tx.Charge(t.CharterPayer(), t.CharterWeight())
	if expires := t.Charter.Descriptor.Expires; expires != 0 {
		tx.Schedule(expires, PurgeTarget, id[:])
	}
	tx.Publish(t)
}

// Publish stores a target's charter and tells its followers.
func (tx *Tx) Publish(t *Target) {
	id := t.Charter.ID()
	t.Seq = tx.tellFollowers(id, Event{Charter: id}, t.Seq)
	tx.PutTarget(t)
	tx.TrySeal(t)
	tx.rerouteSoon(id)
	tx.Board().Review(id)
	tx.ListBook().Review(id, t.Charter.Policy.MailingList)
	tx.Changes.Policies = append(tx.Changes.Policies, id)
	if !tx.KeepsList(t, replication.Tick) {
		tx.Schedule(tx.Now, PurgeTarget, id[:])
	}
}

// KeepsList asks the strategy whether the target's entries belong here.
func (tx *Tx) KeepsList(t *Target, occasion replication.Occasion) bool {
	id := t.Charter.ID()
	event := replication.Event{Occasion: occasion, AtHome: t.Kept(), Readers: Followers.Count(tx.Tx, kv.Range{Prefix: id[:]})}
	event.Asked = t.Patron(tx.Now) != ""
	return t.Charter.Alive(tx.Now) == nil && replication.OnList(t.Charter.Policy.Strategy, event).Has(replication.KeepList)
}

// purge deletes some entries of a target that should have none, and comes back
// for the rest. The charter stays for as long as anyone follows the target, as
// its owner always does, and at any agent that has been a home, so that a late
// post is told what happened.
func (tx *Tx) purge(id target.ID) {
	t, ok := Targets.Get(tx.Tx, id[:])
	if !ok || tx.KeepsList(&t, replication.Tick) {
		return
	}
	tx.Board().Review(id)
	tx.ListBook().Review(id, t.Charter.Policy.MailingList)
	if tx.DeleteSome(&t) {
		tx.Schedule(tx.Now+1, PurgeTarget, id[:])
		return
	}
	if t.Charter.Alive(tx.Now) != nil {
		tx.forgetFinal(id)
		tx.ReleaseAll(id)
	}
	if !t.Heralding {
		tx.ForgetCorrespondents(id)
	}
	if t.Sponsor == "" && !Followers.Any(tx.Tx, id[:]) {
		tx.ForgetTarget(&t)
	}
}

// DeleteSome deletes the first of a target's entries, and reports whether there may be more.
func (tx *Tx) DeleteSome(t *Target) bool {
	const step = 1000
	doomed := tx.oldest(t.Charter.ID(), step)
	more, before := len(doomed) == step, tx.Writes()
	for _, entryID := range doomed {
		if tx.Writes()-before > MaxWrites {
			more = true
			break
		}
		tx.DropEntry(t, entryID)
	}
	return more
}

// ForgetTarget deletes a target that has neither entries nor followers.
func (tx *Tx) ForgetTarget(t *Target) {
	id := t.Charter.ID()
	tx.forgetFinal(id)
	Duties.Delete(tx.Tx, id[:])
	Events.Delete(tx.Tx, Topic(id).Key(t.Seq))
	Targets.Delete(tx.Tx, id[:])
	delete(tx.homes, id)
	tx.Unschedule(t.Charter.Descriptor.Expires, PurgeTarget, id[:])
	tx.Charge(t.CharterPayer(), -t.CharterWeight())
}
