// Package ua is the user agent: it holds a person's keys, seals what they send,
// and opens what they receive.
//
// [Join] or [Recover] makes a profile, which is a directory; [Open] opens it
// again. Then [Agent.Send] a message, and [Agent.Sync], [Agent.List] and
// [Agent.Body] those that have come.
//
// A method that takes a context may use the network, and fails with an
// [ErrOffline] if it must and cannot. The others work on the profile alone: what
// they change is on disk when they return, and reaches the target agent and the
// user's other devices with the next [Agent.Flush], Sync or Send. Errors that
// come from a server have one of package wire's kinds.
//
// Any number of goroutines and processes may use one profile at once.
package ua
