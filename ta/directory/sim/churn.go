package sim

import (
	"slices"
	"time"

	"example.org/ums/ta/directory"
)

// Event is something that happens to the members.
type Event int

// The events.
const (
	// Join adds a member, and JoinTwo two at once.
	Join Event = iota
	JoinTwo
	// JoinInOutage adds a member while another is down.
	JoinInOutage
	// Leave stops a member for good, unannounced. The others drop it after its lease.
	Leave
	// Crash stops a member, which is back with its disk before its lease ends.
	Crash
	// Absence stops a member for longer than its lease. It is back with its old records
	// and its old list of members.
	Absence
	// Wipe brings a member back with an empty disk and a new key.
	Wipe
	// WipeTwo wipes two at once, which is more than a write quorum of two survives.
	WipeTwo
	events
)

// Survivable lists the events that the default quorums are to lose nothing by.
var Survivable = []Event{Join, JoinTwo, JoinInOutage, Leave, Leave, Leave, Crash, Absence, Wipe, Wipe}

func (e Event) String() string {
	return [events]string{"join", "double join", "join during an outage", "departure", "crash", "long absence", "wipe", "double wipe"}[e]
}

const (
	// memberLease is how long the others go on listing a member that is down.
	memberLease = time.Minute
	// maxLag is how long a member may take to hear of a change.
	maxLag = 15 * time.Second
	// maxCalm is the longest time from the settling of one event to the next.
	maxCalm = 10 * time.Second
)

func (w *world) churn(e Event) {
	switch surplus := len(w.members) - w.scenario.Members; {
	case e == Leave && (surplus <= -2 || len(w.members) <= 3), (e == Join || e == JoinInOutage) && surplus >= 2, e == JoinTwo && surplus >= 1:
		w.sleep(time.Second)
		return
	}
	w.result.Events[e]++
	w.random.Shuffle(len(w.members), func(i, j int) { w.members[i], w.members[j] = w.members[j], w.members[i] })
	h := w.members[0]
	if e != Join && e != JoinTwo {
		h.life.node.Close()
	}
	switch e {
	case JoinTwo:
		w.add()
		w.add()
	case Join:
		w.add()
	case JoinInOutage:
		w.add()
		w.spread()
		fallthrough
	case Crash:
		w.sleep(w.between(0, memberLease-maxLag))
		w.boot(h)
	case Leave, Absence:
		w.sleep(memberLease)
		if w.members = w.members[1:]; e == Absence {
			w.spread()
			w.settle()
			w.members = append(w.members, h)
			w.boot(h)
		} else {
			*h.memory = Memory{} // nobody will ask again
		}
	case WipeTwo:
		w.members[1].life.node.Close()
		w.format(w.members[1])
		w.boot(w.members[1])
		fallthrough
	case Wipe:
		w.sleep(w.between(0, memberLease))
		w.format(h)
		w.boot(h)
	}
	w.spread()
	w.settle()
	w.sleep(w.between(0, maxCalm))
}

// spread tells each member that is up who the members are, each at a time of its own,
// and returns once all know.
func (w *world) spread() {
	var view []directory.Member
	for _, h := range w.members {
		view = append(view, h.Member)
	}
	var longest time.Duration
	for _, h := range w.members {
		lag := w.between(0, maxLag)
		longest = max(longest, lag)
		w.start(func() {
			if w.sleep(lag); !h.life.dead {
				h.view = view
				h.life.node.SetMembers(view)
			}
		})
	}
	w.sleep(longest + time.Millisecond)
}

// settle waits until every member has caught up with all its arcs.
func (w *world) settle() {
	behind := func(h *host) bool {
		status := h.life.node.Status()
		return status.Seated < status.Owned
	}
	for deadline := w.now + 2*directory.LongGrace; slices.ContainsFunc(w.members, behind); w.sleep(time.Second) {
		if w.now > deadline {
			w.result.Faults.Stuck++
			return
		}
	}
}
