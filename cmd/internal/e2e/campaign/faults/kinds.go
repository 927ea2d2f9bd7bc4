package faults

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"example.org/ums/cmd/internal/e2e/campaign/topology"
	"example.org/ums/ta/tatest"
)

// Kind is one thing that goes wrong.
type Kind struct {
	Name string
	// aim chooses a victim.
	aim func(*rand.Rand) strike
	// most is how often it comes in one campaign, if that has a limit.
	most int
}

// strike is a fault that knows its victim.
type strike struct {
	victim string
	// claim names what it needs to itself. Faults with one claim never overlap.
	claim string
	// do makes the fault, calls last for as long as it is to last, and undoes it.
	do func(chance *rand.Rand, last func()) error
}

// On returns a kind that strikes one of some victims.
func On[V fmt.Stringer](name string, victims []V, do func(victim V, chance *rand.Rand, last func()) error) Kind {
	return Kind{Name: name, aim: func(chance *rand.Rand) strike {
		victim := victims[chance.IntN(len(victims))]
		return strike{victim.String(), victim.String(), func(chance *rand.Rand, last func()) error { return do(victim, chance, last) }}
	}}
}

// Kinds returns all that can go wrong in a world.
func Kinds(t testing.TB, w *topology.World) []Kind {
	servers, bridges := w.Daemons()
	kinds := []Kind{
		On("kill a server", servers, kill),
		On("kill a bridge", bridges, kill),
		On("kill a device's commands", w.UsersOf(topology.Terminal), killCommands),
		On("pause a server", servers, pause),
		On("pause a bridge", bridges, pause),
		partition("partition, refusing", w.Sites, Refuse),
		partition("partition, silent", w.Sites, Swallow),
		flipping(t, w),
	}
	if topology.ClocksMove {
		kinds = append(kinds, On("clock an hour ahead", w.Clocks(), skew(+1)), On("clock an hour behind", w.Clocks(), skew(-1)))
	}
	return append(kinds, diskKinds(w)...)
}

func kill(d *topology.Daemon, _ *rand.Rand, last func()) error {
	d.Kill()
	last()
	return d.Start()
}

func killCommands(u *topology.User, _ *rand.Rand, _ func()) error {
	u.Ums.KillAll()
	return nil
}

func pause(d *topology.Daemon, _ *rand.Rand, last func()) error {
	if err := d.Pause(); err != nil {
		return err
	}
	last()
	return d.Resume()
}

func skew(hours int8) func(*topology.Clock, *rand.Rand, func()) error {
	return func(c *topology.Clock, _ *rand.Rand, last func()) error {
		if err := c.Set(hours); err != nil {
			return err
		}
		last()
		return c.Set(0)
	}
}

// partition returns a kind that breaks a site's links: all of them, those with one
// other site, or only those that it dials.
func partition(name string, sites []*topology.Site, sever func(*tatest.Link, *rand.Rand) (heal func())) Kind {
	return Kind{Name: name, aim: func(chance *rand.Rand) strike {
		order := chance.Perm(len(sites))
		s, other := sites[order[0]], sites[order[1]]
		victim, links := "all that "+s.Domain+" dials", slices.Collect(maps.Values(s.Out))
		switch chance.IntN(4) {
		case 0:
		case 1:
			victim, links = s.Domain+" from "+other.Domain, []*tatest.Link{s.Out[other], s.In[other]}
		default:
			victim, links = s.Domain+" from the others", slices.AppendSeq(links, maps.Values(s.In))
		}
		return strike{victim, "the network", func(chance *rand.Rand, last func()) error {
			for _, link := range links {
				defer sever(link, chance)()
			}
			last()
			return nil
		}}
	}}
}

// Refuse ends a link's connections, and each new one.
func Refuse(link *tatest.Link, _ *rand.Rand) (heal func()) {
	link.Cut()
	return link.Heal
}

// Swallow lets nothing through, and tells nobody. Afterwards the bytes arrive late,
// or are lost with their connections.
func Swallow(link *tatest.Link, chance *rand.Rand) (heal func()) {
	release, lost := link.Hold(), chance.IntN(2) == 0
	return func() {
		if lost {
			link.Cut()
			link.Heal()
		}
		release()
	}
}
