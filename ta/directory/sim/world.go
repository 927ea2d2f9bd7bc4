package sim

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/directory"
	"example.org/ums/ta/directory/ring"
	"example.org/ums/ta/wire/record"
)

// Scenario is one run.
type Scenario struct {
	Seed uint64
	// Members is how many there are at first. Churn keeps them within two of that.
	Members int
	// Quorums are the default ones if zero. They need not pass their Check.
	Quorums  directory.Quorums
	NoCopies bool
	// Operations is how many puts and gets are made, Rate a second.
	Operations, Rate int
	Workload         Workload
	// Churn has the events to draw from. Each begins once the one before has settled.
	Churn []Event
}

// Result is what came of a run.
type Result struct {
	Took       time.Duration
	Puts, Gets int
	// Unavailable counts the operations that found no quorum in time, and Cut those
	// whose own server crashed.
	Unavailable, Cut int
	Events           [events]int
	Messages         int
	// Audited counts the gets, one for each key still in use, that follow the run.
	Audited int
	// FromCopies counts the gets that took no time, Reads the requests that the others
	// made, and BusiestReads those that one member got.
	FromCopies, Reads, BusiestReads int
	// Waited is how long all the gets took.
	Waited time.Duration
	Faults Faults
}

// Faults counts the broken promises.
type Faults struct {
	// Lost is a get that lacked a confirmed value, Stale one that showed a value after
	// its replacement was confirmed, Returned one after its removal was, and Expired
	// one after its lease had ended.
	Lost, Stale, Returned, Expired int
	// Replayed is a put that was confirmed after a later record for its slot had been.
	Replayed int
	// Misplaced counts the records that, once all is quiet, are not on exactly their
	// owners' disks, or are there past their time.
	Misplaced int
	// Stuck is an event after which the members did not settle.
	Stuck int
}

// maxSkew is how far a host's clock is from the true time.
const maxSkew = 2 * time.Second

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

type world struct {
	clock
	scenario Scenario
	random   *rand.Rand
	result   Result
	hosts    map[keys.Domain]*host
	members  []*host
	model    model
	serial   uint64
}

// host is one agent's machine.
type host struct {
	directory.Member
	memory *Memory
	skew   time.Duration
	// view is the members as it last heard of them, which it keeps on its disk.
	view  []directory.Member
	life  *life
	reads int
}

// life is a node from its start to its crash.
type life struct {
	*process
	domain keys.Domain
	node   *directory.Node
}

// Run plays a scenario.
func Run(s Scenario) Result {
	if s.Quorums == (directory.Quorums{}) {
		s.Quorums = directory.DefaultQuorums
	}
	w := &world{scenario: s, random: rand.New(rand.NewPCG(s.Seed, 0)), hosts: map[keys.Domain]*host{}}
	w.start(w.play)
	w.run()
	return w.result
}

func (w *world) play() {
	for range w.scenario.Members {
		w.add()
	}
	w.spread()
	w.settle()

	began, working, churning := w.now, true, true
	w.start(func() {
		for working && len(w.scenario.Churn) > 0 {
			w.churn(w.scenario.Churn[w.random.IntN(len(w.scenario.Churn))])
		}
		churning = false
	})
	w.work()
	for w.result.Took, working = w.now-began, false; churning; {
		w.sleep(time.Second)
	}
	for _, h := range w.members {
		w.result.Reads, w.result.BusiestReads = w.result.Reads+h.reads, max(w.result.BusiestReads, h.reads)
	}
	w.audit()
	w.sleep(10 * directory.DefaultRound)
	w.inspect()
	for _, h := range w.members {
		h.life.node.Close()
	}
}

func (w *world) between(least, most time.Duration) time.Duration {
	return least + time.Duration(w.random.Int64N(int64(most-least)))
}

// unique returns 32 bytes that it has not returned before, as random as a hash.
func (w *world) unique() (bytes [32]byte) {
	w.serial++
	binary.BigEndian.PutUint64(bytes[:], w.random.Uint64())
	binary.BigEndian.PutUint64(bytes[8:], w.serial)
	return bytes
}

func (w *world) timeAt(h *host) time.Time { return epoch.Add(w.now + h.skew) }

// add makes a member that nobody has heard of yet.
func (w *world) add() {
	h := &host{skew: w.between(-maxSkew, maxSkew)}
	h.Domain = keys.Domain(fmt.Sprintf("ta%d.example", len(w.hosts)))
	w.hosts[h.Domain], w.members = h, append(w.members, h)
	w.format(h)
	w.boot(h)
}

// format gives a host an empty disk, and so a new key.
func (w *world) format(h *host) { h.Key, h.memory, h.view = w.unique(), &Memory{}, nil }

func (w *world) boot(h *host) {
	l := &life{process: &process{clock: &w.clock, began: w.now}, domain: h.Domain}
	l.node = directory.New(directory.Config{
		Self: h.Member, Storage: disk{h.memory, w, l},
		Transport: func(to directory.Member) directory.Peer { return line{w, l, w.hosts[to.Domain]} },
		Quorums:   w.scenario.Quorums, NoCopies: w.scenario.NoCopies,
		Now: func() time.Time { return w.timeAt(h) }, Scheduler: l.process,
		Verify: func(record.Leased) error { return nil },
	})
	h.life = l
	l.node.SetMembers(h.view)
}

// inspect counts the records that are not where they should be.
func (w *world) inspect() {
	var domains []keys.Domain
	for _, h := range w.members {
		domains = append(domains, h.Domain)
	}
	circle, now := ring.New(domains, w.scenario.Quorums.N), w.trueTime()
	for _, h := range w.members {
		for _, l := range h.memory.All() {
			owners, id := circle.Owners(ring.ArcOf(l.Record.Slot.Key)), ring.ID(l)
			lacks := func(owner keys.Domain) bool { return w.hosts[owner].memory.byID[id] == nil }
			overdue, fresh := l.KeptUntil() < now.Add(-directory.DefaultRound-maxSkew), l.KeptUntil() > now.Add(maxSkew)
			if overdue || !slices.Contains(owners, h.Domain) || fresh && slices.ContainsFunc(owners, lacks) {
				w.result.Faults.Misplaced++
			}
		}
	}
}
