package front

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"example.org/ums/internal/codec"
)

const (
	greetEvery = 250 * time.Millisecond
	// A node counts as away once this one has greeted so often without hearing it.
	awayAfter = 12
)

// greeting is what each node keeps telling the others.
type greeting struct {
	Node  string            `cbor:"1,keyasint"`
	Ports map[string]string `cbor:"2,keyasint,omitempty"`
}

// company is what a node has heard of the others.
type company struct {
	mu     sync.Mutex // guards what follows
	silent int        // greetings sent since one was heard
	ports  map[string]map[string]string
}

func (c *company) alone() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.silent > awayAfter
}

func (f *Front) keepCompany() {
	own := codec.Encode(greeting{f.config.Name, f.config.Ports})
	for ticks := time.Tick(greetEvery); ; {
		_ = f.config.Mesh.Tell(f.config.Mesh.Subject("fronts"), own) // as if lost on the way
		f.company.mu.Lock()
		f.company.silent++
		f.company.mu.Unlock()
		stranded := f.company.alone() && f.doubtsItsLease()
		if f.stranded.Store(stranded); stranded {
			f.cutClients()
		}
		select {
		case <-ticks:
		case <-f.life.Done():
			return
		}
	}
}

// doubtsItsLease reports whether this node leads and cannot be sure of that. With a NATS
// cluster of its own, a node that is alone can lead well enough.
func (f *Front) doubtsItsLease() bool {
	s := f.stage.Load()
	if s == nil || s.life.Err() != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(f.life, greetEvery)
	defer cancel()
	return s.term.Hold(ctx) != nil
}

// isStranded reports whether this node is a leader whose clients would do better elsewhere.
func (f *Front) isStranded() bool { return f.stranded.Load() && f.company.alone() }

func (f *Front) hear(body []byte) {
	var g greeting
	if codec.DecodeLoose(body, &g) != nil || g.Node == f.config.Name {
		return
	}
	c := &f.company
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ports == nil {
		c.ports = map[string]map[string]string{}
	}
	c.silent, c.ports[g.Node] = 0, g.Ports
}

// Ports returns the [Config.Ports] of this node, and those that it lacks from the
// others that it has heard since it started.
func (f *Front) Ports() map[string]string {
	f.company.mu.Lock()
	defer f.company.mu.Unlock()
	all := map[string]string{}
	for _, node := range slices.Sorted(maps.Keys(f.company.ports)) {
		maps.Copy(all, f.company.ports[node])
	}
	maps.Copy(all, f.config.Ports)
	return all
}
