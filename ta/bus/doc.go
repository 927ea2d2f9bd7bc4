// Package bus is the server end of package link: an embedded nats-server that
// turns requests from pinned keys into calls of one function.
//
// [Start] listens. The lane and key of every [Request] were proven at login,
// and its reply reaches only that key. Clients cannot reach each other.
//
// What a client may use is bounded by [Limits]. Excess is turned away at once
// as busy, and a connection that will not slow down is cut. The protocol is in
// docs/transport.md.
package bus
