// Package replication decides where lists and bodies are copied.
//
// A [Strategy] maps an [Event] at one target agent to the [Actions] that the
// agent should take. It touches no socket, disk or clock, so the same routine
// can run in a server and in a simulation, and asking twice does no harm.
// Start with [OnList].
//
// # What an agent must do
//
// A carrier is an agent, other than a home, that keeps a copy of a list. Every
// action may be repeated, and any message may be lost: a later [Tick] repairs it.
// An agent asks with Tick on a timer and whenever it reconnects. Whatever the
// strategy, the homes of a target also reconcile with one another then,
// and each carrier with the homes.
//
//   - [SendEntry]: queue the entry for the homes, until a quorum has signed for it.
//   - [FetchList]: reconcile with a home and take what is missing. Without
//     KeepList, only pass questions and answers between reader and home. If a
//     [ListRequested] does not give it, answer from the copy at once.
//   - [FetchBody]: get the body from a replica, or from the TISM's home.
//   - [KeepList]: store the list here. [DropList]: delete the copy.
//   - [KeepBody]: store the body here. At a home, that comes before the receipt.
//     At the poster's agent it lasts as long as the entry. Elsewhere it is cache.
//   - [Subscribe]: take or renew a lease at the homes, as a subscriber. Do that
//     before FetchList, so that no entry falls between the two. A lease that is
//     not renewed lapses.
//   - [PushEntry]: send the entry now, once, to each subscriber but the one that
//     it came from. Do not queue it or repeat it.
//   - [ExchangeList]: reconcile in both directions with a few of the other
//     carriers, whether or not a home answers. The homes say who the carriers
//     are; remember that for when they are down.
//   - [SpreadEntry]: do not wait for a tick, but offer the entry to other
//     carriers and the homes now. Ask with [Received] only for an entry that is
//     new here, which is what ends the spreading.
//   - [FetchBodies]: fetch into the cache each large body that the list names and
//     this agent lacks, without waiting for a reader to ask.
//   - [ReportDemand]: tell a home how many look-ups the copy has answered since
//     the last report. The reply says whether it is still [Event.Asked] for.
//   - [PlaceCopies]: keep a [Demand] for each agent that reads the target, fed by
//     its reports, and another of the look-ups made while it had no copy. Once
//     a tick, call [Place] with those of all such targets together. Ask the chosen
//     agents to hold a copy, on a lease, and count them as subscribers. The home's
//     configured peers are sites too, readers or none: a carrier reports the nearest,
//     and is told to make its look-ups there if that has a copy and it has not.
package replication

import (
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Occasion is what has happened.
type Occasion uint8

// The occasions.
const (
	// Posted: a user of this agent has posted an entry.
	Posted Occasion = iota
	// Received: an entry has arrived, from a poster or from another replica.
	Received
	// ListRequested: a reader here wants the target's list.
	ListRequested
	// BodyRequested: a reader here wants a large body that is not here.
	BodyRequested
	// ReaderCame: a user of this agent has begun to follow the target, or a
	// follower has come online.
	ReaderCame
	// ReaderWent: one has stopped, or gone offline.
	ReaderWent
	// Tick: time has passed, or the agent has reconnected.
	Tick
)

// Event is an occasion, with what the agent knows of its own place.
type Event struct {
	Occasion Occasion
	// AtHome says that this agent is one of the target's homes.
	AtHome bool
	// Readers counts this agent's users who follow the target.
	Readers int
	// Online says that one of them is connected now.
	Online bool
	// Asked says that a home has asked this agent to hold a copy, and that the
	// lease has not lapsed.
	Asked bool
	// Data is the strategy's own data, from the policy or the TISM.
	Data []byte
}

// Actions is a set of things for an agent to do.
type Actions uint16

// The actions. The package comment says what each demands of an agent.
const (
	// SendEntry queues the entry for the target's homes.
	SendEntry Actions = 1 << iota
	// FetchList asks a home for the list.
	FetchList
	// FetchBody asks for the body.
	FetchBody
	// KeepList stores the list here.
	KeepList
	// KeepBody stores the body here.
	KeepBody
	// DropList deletes this agent's copy of the list.
	DropList
	// Subscribe asks the homes to push new entries here.
	Subscribe
	// PushEntry sends the entry to the subscribers.
	PushEntry
	// ExchangeList reconciles with other carriers.
	ExchangeList
	// SpreadEntry passes the entry on to other carriers.
	SpreadEntry
	// FetchBodies fetches the list's large bodies before anyone asks.
	FetchBodies
	// ReportDemand tells a home how much the copy here is read.
	ReportDemand
	// PlaceCopies decides which agents should hold a copy.
	PlaceCopies
)

// Has reports whether a includes all of want.
func (a Actions) Has(want Actions) bool { return a&want == want }

// Strategy is a replication routine.
type Strategy interface {
	On(Event) Actions
}

// For returns the routine with a number. One that is not known acts as pull,
// under which nothing is lost whatever the other replicas do.
func For(routine tism.Routine) Strategy {
	switch routine {
	case tism.Hold:
		return hold{}
	case tism.Keep:
		return keep{}
	case tism.Instant:
		return instant{}
	case tism.Flood:
		return flood{}
	case tism.Popular:
		return popular{}
	}
	return pull{}
}

// OnList returns what a target's strategy does about an event.
func OnList(target tism.Strategy, event Event) Actions {
	event.Data = target.Data
	return For(target.Routine).On(event)
}

// OnEntry is OnList for an event that concerns one TISM. The TISM's own
// strategy can ask for more copies of its body, never fewer.
func OnEntry(target, own tism.Strategy, event Event) Actions {
	actions := OnList(target, event)
	if own.Routine != tism.None {
		actions |= OnList(own, event) & (KeepBody | FetchBodies)
	}
	return actions
}

// HomesTakeBody reports whether a target's homes copy a large body before they
// sign for it. With mirrors they do under any strategy, or losing one server could
// lose a post that a quorum has confirmed.
func HomesTakeBody(terms target.Terms, own tism.Strategy) bool {
	return len(terms.Mirrors) > 0 || OnEntry(terms.Strategy, own, Event{Occasion: Received, AtHome: true}).Has(KeepBody)
}
