// Package quorum decides when a post to a target with several homes, or one that
// has moved, is delivered or has failed. It touches no socket, disk or clock.
//
// Start a [Tally] with [New], and feed it charters and answers. Only the owner's
// signature says who the homes are and how many must sign, and no home's word
// counts for more than that one home.
package quorum

import (
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Leg is how a post stands with one home.
type Leg struct {
	Home keys.Domain `cbor:"1,keyasint"`
	// Next is the time of the next try; Tried, when that was set.
	Next  tism.Time `cbor:"2,keyasint,omitempty"`
	Tried tism.Time `cbor:"3,keyasint,omitempty"`
	// Asked is set once a try has ended, in whatever way.
	Asked  bool `cbor:"4,keyasint,omitempty"`
	Signed bool `cbor:"5,keyasint,omitempty"`
	// Refusal is the home's latest answer, if a retry cannot mend it. The home is
	// tried again all the same, for as long as the others might make a quorum.
	Refusal *wire.Error `cbor:"6,keyasint,omitempty"`
}

// Tally is how a post stands with all the homes of its target.
type Tally struct {
	Legs []Leg `cbor:"1,keyasint"`
	// Policy is the newest seen, if any. Expires is from its descriptor.
	Policy  *target.Policy `cbor:"2,keyasint,omitempty"`
	Expires tism.Time      `cbor:"3,keyasint,omitempty"`
	// Removal is set for an entry that a closed target still takes.
	Removal bool `cbor:"4,keyasint,omitempty"`
	// Hearsay is set while all that is known of the policy is what homes have shown.
	// The quickest may replay an old one, so each is heard before any verdict.
	Hearsay bool `cbor:"5,keyasint,omitempty"`
}

// New starts a tally with the homes that the poster's device knows of, all due now.
func New(hints []keys.Domain, removal bool, now tism.Time) *Tally {
	t := &Tally{Removal: removal}
	t.add(hints, now)
	return t
}

func (t *Tally) add(homes []keys.Domain, now tism.Time) {
	for _, home := range homes {
		if t.Leg(home) == nil {
			t.Legs = append(t.Legs, Leg{Home: home, Next: now, Tried: now})
		}
	}
}

// Leg returns the leg for a home, or nil.
func (t *Tally) Leg(home keys.Domain) *Leg {
	if i := slices.IndexFunc(t.Legs, func(l Leg) bool { return l.Home == home }); i >= 0 {
		return &t.Legs[i]
	}
	return nil
}

// Learn believes a verified charter, unless a newer one is known. Refusals under
// an older policy then no longer count, and those who have not signed are due.
func (t *Tally) Learn(c *target.Charter, now tism.Time) {
	if c == nil || t.Policy != nil && !c.Policy.Supersedes(t.Policy) {
		return
	}
	t.Policy, t.Expires = new(c.Policy), c.Descriptor.Expires
	for i := range t.Legs {
		t.Legs[i].Refusal, t.Legs[i].Next = nil, min(t.Legs[i].Next, now)
	}
	t.add(c.Policy.Homes(), now)
	t.prune()
}

// Answer is the end of one try.
type Answer struct {
	Home keys.Domain
	// Refusal is nil if the home has signed.
	Refusal error
	// Charter is the one that the home showed, if any. It has been verified.
	Charter *target.Charter
}

// Record counts an answer. Without a receipt, the home is next tried at retry.
func (t *Tally) Record(a Answer, now, retry tism.Time) {
	t.Learn(a.Charter, now)
	leg := t.Leg(a.Home)
	if leg == nil || leg.Signed {
		return
	}
	*leg = Leg{Home: a.Home, Next: retry, Tried: now, Asked: true, Signed: a.Refusal == nil}
	if stale := a.Charter != nil && t.Policy.Supersedes(&a.Charter.Policy); wire.Final(a.Refusal) && !stale {
		leg.Refusal = wire.AsError(a.Refusal)
	}
	t.prune()
}

// prune gives up on those whom the policy does not name, once each has had the
// chance to show a newer one.
func (t *Tally) prune() {
	if t.Policy != nil {
		homes := t.Policy.Homes()
		t.Legs = slices.DeleteFunc(t.Legs, func(l Leg) bool { return l.Asked && !slices.Contains(homes, l.Home) })
	}
}

// Open returns the legs that are still to be tried.
func (t *Tally) Open() []Leg { return t.where(func(l Leg) bool { return !l.Signed }) }

func (t *Tally) where(f func(Leg) bool) []Leg {
	return slices.DeleteFunc(slices.Clone(t.Legs), func(l Leg) bool { return !f(l) })
}

// Verdict returns how far the post has come, and the reason if it has failed.
func (t *Tally) Verdict(now tism.Time) (wire.Status, *wire.Error) {
	if t.Policy == nil {
		return t.withoutPolicy()
	}
	homes := len(t.Policy.Homes())
	// A home that has not been told of the policy yet finds no such target.
	refused := t.where(func(l Leg) bool { return l.Refusal != nil && l.Refusal.Kind != wire.NotFound })
	unheard := slices.ContainsFunc(t.Legs, func(l Leg) bool { return !l.Asked })
	switch {
	case len(t.Legs) > homes, t.Hearsay && unheard:
		return wire.Queued, nil // One of them may yet show a newer policy.
	case homes-len(t.Open()) >= t.Policy.Quorum:
		return wire.Delivered, nil
	case len(refused) > homes-t.Policy.Quorum:
		if ended := t.ended(now); ended != nil {
			return wire.Failed, ended
		}
		return wire.Failed, commonest(refused)
	case t.ended(now) != nil && !unheard:
		// Each has had the chance to sign for what it took before the end.
		return wire.Failed, t.ended(now)
	}
	return wire.Queued, nil
}

// ended returns why the owner's word leaves no way in, if it does.
func (t *Tally) ended(now tism.Time) *wire.Error {
	switch phase := t.Policy.Phase; {
	case phase == target.Destroyed:
		return wire.Closed.Errorf("%v", target.ErrDestroyed)
	case phase == target.Closed && !t.Removal:
		return wire.Closed.Errorf("%v", target.ErrClosed)
	case t.Expires.Passed(now):
		return wire.Expired.Errorf("%v", target.ErrExpired)
	}
	return nil
}

// withoutPolicy waits for everyone's last word. A home shows its charter if it has
// ever shared the target, so the hints were wrong if all have answered without one.
func (t *Tally) withoutPolicy() (wire.Status, *wire.Error) {
	open := t.Open()
	switch {
	case slices.ContainsFunc(open, func(l Leg) bool { return l.Refusal == nil }):
		return wire.Queued, nil
	case t.Legs[0].Signed:
		return wire.Delivered, nil
	}
	return wire.Failed, t.Legs[0].Refusal
}

// commonest returns a refusal of the kind that most legs have.
func commonest(refused []Leg) *wire.Error {
	counts := map[wire.Kind]int{}
	for _, l := range refused {
		counts[l.Refusal.Kind]++
	}
	return slices.MaxFunc(refused, func(a, b Leg) int { return counts[a.Refusal.Kind] - counts[b.Refusal.Kind] }).Refusal
}
