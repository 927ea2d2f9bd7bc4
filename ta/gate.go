package ta

import (
	"errors"
	"sync"

	"example.org/ums/internal/parallel"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// maxDescriptors bounds those that the gate remembers, at about 1.5 KB each.
const maxDescriptors = 4096

// gate checks the signatures of items for targets here, outside the writer.
// It remembers descriptors, which are slow to decode and never change.
type gate struct {
	store *store.Store

	mu    sync.Mutex // guards known
	known map[target.ID]*target.Descriptor
}

func newGate(s *store.Store) *gate { return &gate{store: s, known: map[target.ID]*target.Descriptor{}} }

func (g *gate) verify(item target.Item) error {
	d, err := g.descriptor(item.Entry.Target)
	if err != nil {
		return err
	}
	return verify(item, item.Entry.Target, d)
}

// verifyAll returns the result for each of some items, whose descriptors come from find.
func verifyAll(items []target.Item, find func(target.ID) (*target.Descriptor, error)) []error {
	type finding struct {
		descriptor *target.Descriptor
		err        error
	}
	found := map[target.ID]finding{}
	for _, item := range items {
		if _, ok := found[item.Entry.Target]; !ok {
			d, err := find(item.Entry.Target)
			found[item.Entry.Target] = finding{d, err}
		}
	}
	results := make([]error, len(items))
	parallel.Each(len(items), func(i int) {
		f := found[items[i].Entry.Target]
		if results[i] = f.err; f.err == nil {
			results[i] = verify(items[i], items[i].Entry.Target, f.descriptor)
		}
	})
	return results
}

// anyDescriptor is descriptor for a user's post, whose target may also be a cached one.
func (g *gate) anyDescriptor(id target.ID) (*target.Descriptor, error) {
	d, err := g.descriptor(id)
	if !errors.Is(err, wire.NotFound) {
		return d, err
	}
	t, err := g.store.Target(id)
	if err != nil {
		return nil, err
	}
	return &t.Charter.Descriptor, nil
}

func (g *gate) descriptor(id target.ID) (*target.Descriptor, error) {
	g.mu.Lock()
	d := g.known[id]
	g.mu.Unlock()
	if d != nil {
		return d, nil
	}
	t, err := g.store.Charted(id)
	if err != nil {
		return nil, err
	}
	d = new(t.Charter.Descriptor)
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.known) == maxDescriptors {
		clear(g.known)
	}
	g.known[id] = d
	return d, nil
}

func verify(item target.Item, id target.ID, d *target.Descriptor) error {
	err := item.Verify(id, d)
	if errors.Is(err, keys.ErrSignature) {
		return wire.Denied.Errorf("the entry is not signed with the key that this target takes")
	}
	return wire.Invalid.Wrap(err)
}
