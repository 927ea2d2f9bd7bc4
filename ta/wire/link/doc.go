// Package link is the client end of a connection to a target agent. It moves
// opaque requests and replies over NATS, inside TLS with keys pinned both ways.
//
// [Dial] logs in to one [Lane], and [Conn.Request] does the rest. A connection
// never comes back: once [Conn.Done] is closed, dial again.
//
// The server is not trusted. Whatever it sends, the worst that follows is a
// wrong reply or a dead connection. The protocol is in docs/transport.md.
package link
