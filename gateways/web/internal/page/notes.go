package page

import (
	"net/url"
	"sync/atomic"
)

// Note is a word on what was done.
type Note struct {
	Text string
	// Undo is where a form with Fields takes it back, if any does.
	Undo   string
	Fields url.Values
}

// Notes carries one to the next page of the same login. The zero one has none.
type Notes struct{ waiting atomic.Pointer[Note] }

func (n *Notes) take() Note {
	if note := n.waiting.Swap(nil); note != nil {
		return *note
	}
	return Note{}
}
