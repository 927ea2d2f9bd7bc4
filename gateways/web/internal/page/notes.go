package page

import "sync/atomic"

// Notes carries a word on what was done to the next page of the same login. The zero
// one has none.
type Notes struct{ waiting atomic.Pointer[string] }

func (n *Notes) leave(note string) { n.waiting.Store(&note) }

func (n *Notes) take() string {
	if note := n.waiting.Swap(nil); note != nil {
		return *note
	}
	return ""
}
