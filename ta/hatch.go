package ta

import (
	"sync"

	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/intake"
	"example.org/ums/ta/store/reading"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Hatch returns the agent's side door for the hosted accounts in this process.
func (a *Agent) Hatch() wire.Hatch { return hatch{a} }

type hatch struct{ agent *Agent }

func (h hatch) MayList(key keys.Public, id target.ID) error {
	device, err := h.agent.store.Device(key)
	if err != nil {
		return err
	}
	if device.SendOnly {
		return wire.Denied.Errorf("this device may only send")
	}
	followed, err := reading.Target(h.agent.store, device.Account, id)
	if err != nil {
		return err
	}
	if err := followed.Charter.Alive(h.agent.now()); err != nil {
		return wire.Refusal(err)
	}
	return nil
}

func (h hatch) Resume(id target.ID, at wire.Cursor, since tism.Time) (wire.Cursor, error) {
	return reading.Resume(h.agent.store, id, at, since)
}

func (h hatch) Tail(id target.ID, after uint64, limit int) (wire.Tail, error) {
	return reading.Tail(h.agent.store, id, after, limit)
}

func (h hatch) Posts(id target.ID, among wire.PostRange) ([]target.Item, error) {
	return reading.Posts(h.agent.store, id, among)
}

func (h hatch) Post(id target.ID, message tism.ID) (target.Item, error) {
	return reading.Post(h.agent.store, id, message)
}

func (h hatch) Keeps(post target.Header) bool { return reading.Keeps(h.agent.store, post) }

func (h hatch) Entry(id target.EntryID) (target.Entry, error) {
	return reading.LendEntry(h.agent.store, id)
}

func (h hatch) TISM(id tism.ID) (*tism.TISM, error) { return reading.LendTISM(h.agent.store, id) }

func (h hatch) Speak(key keys.Public, items []target.Item) error {
	device, err := h.agent.store.Device(key)
	if err != nil || len(items) == 0 {
		return err
	}
	if err := checkCount(len(items)); err != nil {
		return err
	}
	for _, item := range items {
		if err := h.agent.gate.verify(item); err != nil {
			return err
		}
	}
	_, err = store.Do(h.agent.store, intake.Speak{Device: device, Target: items[0].Entry.Target, Items: items})
	return err
}

func (h hatch) Mute(key keys.Public, ids []target.ID) { h.agent.local.mute(key, ids) }

func (h hatch) Watch(id target.ID, changed chan<- struct{}) (stop func()) {
	w := &h.agent.watchers
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.of == nil {
		w.of = map[target.ID]map[chan<- struct{}]bool{}
	}
	if w.of[id] == nil {
		w.of[id] = map[chan<- struct{}]bool{}
	}
	w.of[id][changed] = true
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if delete(w.of[id], changed); len(w.of[id]) == 0 {
			delete(w.of, id)
		}
	}
}

// watchers knows who waits at the hatch for each target.
type watchers struct {
	mu sync.Mutex // guards of
	of map[target.ID]map[chan<- struct{}]bool
}

// tell never blocks.
func (w *watchers) tell(ids []target.ID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, id := range ids {
		for changed := range w.of[id] {
			signal(changed)
		}
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
