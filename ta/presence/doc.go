// Package presence knows who is online in a target, and passes unstored posts to
// them. It writes nothing to any disk, and all that it holds is bounded.
//
// Make a [Desk] with [New]. A device takes a seat, which lasts for
// [wire.SeatTerm] unless renewed. Each of the target's homes has every seat, with
// the sealed lease that readers are shown; the device's own agent has the queue of a
// seat that listens. A post goes from its poster's agent to the home, and from
// there once to each other agent that has a listener. It may be lost, but it
// is kept for nobody who takes a seat after it has passed.
package presence
