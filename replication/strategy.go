// Package replication decides where lists and bodies are copied.
//
// A [Strategy] maps an [Event] at one target agent to the [Actions] that the
// agent should take. It touches no socket, disk or clock, so the same routine
// can run in a server and in a simulation, and asking twice does no harm.
// Start with [For].
package replication

import "example.org/ums/tism"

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
	// ReaderCame: a user of this agent has begun to follow the target.
	ReaderCame
	// ReaderWent: one has stopped.
	ReaderWent
	// Tick: time has passed.
	Tick
)

// Event is an occasion, with what the agent knows of its own place.
type Event struct {
	Occasion Occasion
	// AtHome says that this agent is one of the target's homes.
	AtHome bool
	// Readers counts this agent's users who follow the target.
	Readers int
	// Data is the strategy's own data, from the policy or the TISM.
	Data []byte
}

// Actions is a set of things for an agent to do.
type Actions uint8

// The actions.
const (
	// SendEntry queues the entry for the target's homes.
	SendEntry Actions = 1 << iota
	// FetchList asks a home for the list. Without KeepList, the agent only
	// passes questions and answers between reader and home.
	FetchList
	// FetchBody asks for the body: the target's home, and then the TISM's.
	FetchBody
	// KeepList stores the list here.
	KeepList
	// KeepBody stores the body here. At a home, that comes before the receipt.
	// At the poster's agent, it lasts as long as the entry.
	KeepBody
	// DropList deletes this agent's copy of the list.
	DropList
)

// Has reports whether a includes all of want.
func (a Actions) Has(want Actions) bool { return a&want == want }

// Strategy is a replication routine.
type Strategy interface {
	On(Event) Actions
}

// For returns the routine with a number. One that is not known acts as pull,
// under which nothing is lost whatever the other replicas do. Instant and flood
// promise a copy of each body at the home, so they act as keep; they do not
// push or spread the list.
func For(routine tism.Routine) Strategy {
	switch routine {
	case tism.Hold:
		return hold{}
	case tism.Keep, tism.Instant, tism.Flood:
		return keep{}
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
		actions |= OnList(own, event) & KeepBody
	}
	return actions
}
