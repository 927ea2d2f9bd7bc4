// Package ta is the target agent: the server that an organisation runs. It keeps
// accounts and their targets, takes posts to other agents, and has no code that
// opens a message.
//
// [Init] makes a data directory, [Open] opens it, and [Agent.Listen] starts to
// serve. Every request passes the one table in dispatch.go, which says who may
// make it. Nothing is confirmed before package store has it on disk.
package ta
