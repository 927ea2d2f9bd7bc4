package outbox

import (
	"errors"
	"slices"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// GoFirst makes the entries of earlier messages that have waited for a way to any of
// some recipients, if there is one now. A new message then cannot overtake them.
func (tx Tx) GoFirst(a Addressing) {
	type waiting struct {
		Ref
		Finding
	}
	var all []waiting
	for d := range tx.Wayless() {
		at := slices.IndexFunc(a.To, func(r Recipient) bool { return r.Label == d.To })
		if at < 0 || d.Refusal != nil {
			continue
		}
		found := a.Found[a.To[at]]
		if _, known := tx.WayTo(d.Recipient()); found.Err == nil && (known || found.Gateway != nil) {
			all = append(all, waiting{d.Ref, found})
		}
	}
	for _, w := range all {
		tx.LookedUp(w.Ref, w.Finding)
	}
}

// entryTime returns the time for a delivery's entry. A post that has missed a rotation
// keeps its place among its sender's, unless it would then be close to expiry.
func (d Delivery) entryTime(now tism.Time, in target.Descriptor) tism.Time {
	first := d.Slot.Since()
	if d.Missed == (target.ID{}) || first > now || in.Retention != 0 && now.Sub(first) > in.Retention.Duration()/2 {
		return now
	}
	return first
}

// stallPatience is the age up to which a refused line keeps later ones waiting. After
// that the fault may be the line's own, and their arriving matters more than their order.
const stallPatience = time.Minute

// Stalls has the targets for which the agent could not take a line just now, and why.
// In that pass over the outbox, later lines for them wait too, and so keep their order.
type Stalls map[target.ID]error

// Note takes in the agent's refusal of a load.
func (s Stalls) Note(refused Load, why error, now tism.Time) {
	for _, d := range refused.lines() {
		if errors.Is(why, wire.Unavailable) && now.Sub(d.Slot.Since()).Abs() < stallPatience {
			s[d.Target] = why
		}
	}
}

// Before returns why some of a load must wait behind an earlier line, if it must.
func (s Stalls) Before(load Load) error {
	for _, d := range load.lines() {
		if why := s[d.Target]; why != nil {
			return why
		}
	}
	return nil
}

// lines returns the deliveries of the small messages that go sealed to one recipient.
// A message for several would pass a stall on to the others, and all internet mail has
// the same target.
func (l Load) lines() []Delivery {
	if l.Large() != nil {
		return nil
	}
	recipients := map[tism.ID]int{}
	for _, d := range l.Deliveries {
		if d.Shown() {
			recipients[d.Message]++
		}
	}
	return slices.DeleteFunc(slices.Clone(l.Deliveries), func(d Delivery) bool { return !d.Shown() || d.Internet || recipients[d.Message] > 1 })
}
