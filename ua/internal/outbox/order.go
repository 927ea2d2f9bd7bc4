package outbox

import (
	"slices"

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
	for d := range tx.Unsent() {
		at := slices.IndexFunc(a.To, func(r Recipient) bool { return r.Label == d.To })
		if at < 0 || d.Entry != nil || d.Refusal != nil {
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
func (tx Tx) entryTime(d Delivery, in target.Descriptor) tism.Time {
	now, first := tx.Self.Now(), d.Slot.Since()
	if d.Missed == (target.ID{}) || first > now || in.Retention != 0 && now.Sub(first) > in.Retention.Duration()/2 {
		return now
	}
	return first
}
