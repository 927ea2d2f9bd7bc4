package watch

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
)

const starts kv.Table[start] = "watch-starts" // blinded watch

// start is where this device stood when it made a watch, or had first caught up after
// hearing of it. What comes later is new, whatever time its poster has put on it.
type start struct {
	// Arrival is the device's last number then, and Clock that of its state.
	Arrival kv.Key    `cbor:"1,keyasint"`
	Clock   tism.Time `cbor:"2,keyasint"`
	// Targets are those of which it had the past.
	Targets []target.ID `cbor:"3,keyasint,omitempty"`
}

func (w saved) begin(s device.Tx) {
	here := start{Arrival: s.LastNumber(), Clock: s.State.Clock()}
	for _, t := range s.Links() {
		if s.HasPast(t) {
			here.Targets = append(here.Targets, t.ID)
		}
	}
	starts.Put(s.DB, s.Blind(string(w.id)), here)
}

// unstarted returns the watches that other devices have made, and that can begin here.
func unstarted(s device.Tx) []saved {
	fresh := slices.DeleteFunc(load(s), func(w saved) bool { return starts.Has(s.DB, s.Blind(string(w.id))) })
	if len(fresh) == 0 || len(s.WithUnopened()) > 0 {
		return nil
	}
	return fresh
}

// beginAll must follow a catching up with every target.
func beginAll(d *device.Device) error {
	if fresh, err := device.Peek(d, unstarted); err != nil || len(fresh) == 0 {
		return err
	}
	return d.Apply(func(s device.Tx) {
		for _, w := range unstarted(s) {
			w.begin(s)
		}
	})
}

// isNew reports whether a post was made after a watch, or else has come after it and
// is not of its target's past.
func (w saved) isNew(s device.Tx, u shelf.Unwatched, m shelf.Message) bool {
	if u.Posted >= w.Since {
		return true
	}
	from, started := starts.Get(s.DB, s.Blind(string(w.id)))
	if !started || slices.Compare(m.Arrival, from.Arrival) <= 0 {
		return false
	}
	if u.Personal {
		return true
	}
	// The past comes again to one who has left and returned.
	t, held := s.Held(u.In)
	return held && slices.Contains(from.Targets, u.In) && s.Joined([]replica.Held{t}) <= from.Clock
}
