// Package ledger records every message of a campaign: where it goes, and what its
// sender was told. Content follows from a message's mark, so none is kept.
package ledger

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// Mark is a message's number, and the first word of its text.
type Mark uint32

func (m Mark) String() string { return fmt.Sprint("m", uint32(m)) }

// MarkOf returns the mark that a text starts with.
func MarkOf(text string) (Mark, bool) {
	word, _, _ := strings.Cut(text, " ")
	digits, marked := strings.CutPrefix(word, "m")
	n, err := strconv.ParseUint(digits, 10, 32)
	return Mark(n), marked && err == nil
}

// Place is a folder of a user's.
type Place struct{ User, Folder string }

func (p Place) String() string { return p.Folder + " of " + p.User }

// The folders of mail.
const (
	Inbox = "inbox"
	Sent  = "sent"
)

// Route is what messages that go one way have in common.
type Route struct {
	// Path names the program or protocol that takes them.
	Path     string
	From, To string
	// Places is where each must end up.
	Places []Place
	// Shared is set if those show one list, and so must agree even about what is in doubt.
	Shared bool
	// Titled is set if each has its mark as its subject, and Signed if its sender signs it.
	Titled, Signed bool
	// Keeper is the domain whose server must have each before it is confirmed. It is empty
	// where a device's disk is enough.
	Keeper string
}

// Fate is what a message's sender knows.
type Fate uint32

// The fates.
const (
	Unsent Fate = iota
	// InDoubt has been tried, and refused or not answered. It may arrive, once.
	InDoubt
	// Local is in a device's outbox, which is as much of a promise as Confirmed.
	Local
	Confirmed
	// Failed was taken, and its sender then told that it will not arrive.
	Failed
)

func (f Fate) String() string {
	return [...]string{"unsent", "in doubt", "local", "confirmed", "failed"}[f]
}

// Promised reports whether the message must arrive, unless its sender is told why not.
func (f Fate) Promised() bool { return f == Local || f == Confirmed }

// Message is one line of the ledger.
type Message struct {
	*Route
	Mark Mark
	// Size is the length of its text.
	Size int

	seed uint64
	fate atomic.Uint32
}

// Fate is safe for concurrent use, as is Record.
func (m *Message) Fate() Fate { return Fate(m.fate.Load()) }

// Record notes what the sender now knows.
func (m *Message) Record(f Fate) { m.fate.Store(uint32(f)) }

func (m *Message) String() string {
	return fmt.Sprintf("%s (%s, %d bytes from %s to %s, %s)", m.Mark, m.Path, m.Size, m.From, m.To, m.Fate())
}

// Ledger has a message before it is sent. It is safe for concurrent use.
type Ledger struct {
	// Seed makes the texts differ from those of other campaigns.
	Seed uint64

	mu       sync.RWMutex // guards messages, which only grows
	messages []*Message
}

// Plan adds a message that is yet to be sent.
func (l *Ledger) Plan(route *Route, size int) *Message {
	l.mu.Lock()
	defer l.mu.Unlock()
	m := &Message{Route: route, Mark: Mark(len(l.messages)), Size: size, seed: l.Seed}
	l.messages = append(l.messages, m)
	return m
}

func (l *Ledger) planned() []*Message {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.messages
}

// Len is above every mark.
func (l *Ledger) Len() int { return len(l.planned()) }

// Find returns the message whose mark a text starts with, or nil.
func (l *Ledger) Find(text string) *Message {
	if mark, ok := MarkOf(text); ok && int(mark) < l.Len() {
		return l.planned()[mark]
	}
	return nil
}

// All yields the messages in the order of their marks.
func (l *Ledger) All() iter.Seq[*Message] { return slices.Values(l.planned()) }
