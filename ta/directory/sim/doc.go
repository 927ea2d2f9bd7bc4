// Package sim runs the directory's own nodes over a simulated network, clock and
// storage, and checks every answer against a model. A seed decides all that happens.
//
// Call [Run] with a [Scenario]. Each task of a node is a coroutine, and only one runs at
// a time, so messages, disk writes and crashes interleave as their delays say. Messages
// are not encoded and signatures are not made: no member lies here.
package sim
