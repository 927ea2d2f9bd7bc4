// Package listeners tests each port of the real programs with clients that are slow,
// idle, too many or too talkative, and with those of another version of the protocol.
package listeners
