package checker

import (
	"fmt"
	"slices"
	"strings"

	"example.org/ums/cmd/internal/e2e/campaign/ledger"
)

// Seen is a message as its reader is shown it.
type Seen struct {
	From, Subject, Text string
	// Unverified is set if the reader is told that its signer is not known to be From.
	Unverified bool
}

// Flaw is a way of breaking a promise.
type Flaw string

// The flaws.
const (
	Lost     Flaw = "lost"
	Repeated Flaw = "repeated"
	Altered  Flaw = "altered"
	Invented Flaw = "invented"
	Unequal  Flaw = "unequal"
)

// Finding is one broken promise.
type Finding struct {
	Flaw Flaw
	What string
}

func (f Finding) String() string { return string(f.Flaw) + ": " + f.What }

// Audit compares what readers have with a ledger. It keeps a byte for each message and place.
type Audit struct {
	book    *ledger.Ledger
	tallies map[ledger.Place]*Tally
	places  []ledger.Place
}

// Tally counts what one place has. Different ones may be filled at the same time.
type Tally struct {
	book     *ledger.Ledger
	place    ledger.Place
	has      []bool // by mark
	reported map[ledger.Mark]bool
	findings []Finding
}

// NewAudit has a tally for every place that a message of the ledger goes to.
func NewAudit(book *ledger.Ledger) *Audit {
	a := &Audit{book: book, tallies: map[ledger.Place]*Tally{}}
	routes := map[*ledger.Route]bool{}
	for m := range book.All() {
		if !routes[m.Route] {
			routes[m.Route] = true
			for _, place := range m.Places {
				a.Tally(place)
			}
		}
	}
	return a
}

// Tally returns that of a place.
func (a *Audit) Tally(place ledger.Place) *Tally {
	if a.tallies[place] == nil {
		a.tallies[place] = &Tally{book: a.book, place: place, has: make([]bool, a.book.Len()), reported: map[ledger.Mark]bool{}}
		a.places = append(a.places, place)
	}
	return a.tallies[place]
}

// Add takes the next message of the place.
func (t *Tally) Add(s Seen) {
	if subject, report := strings.CutPrefix(s.Subject, "Undelivered: "); report && t.place.Folder == ledger.Inbox {
		if m := t.book.Find(subject); m != nil && m.From == t.place.User {
			t.reported[m.Mark] = true
			return
		}
	}
	m := t.book.Find(s.Text)
	switch {
	case m == nil || m.Fate() == ledger.Unsent || !slices.Contains(m.Places, t.place):
		t.find(Invented, "%s has %.100q, from %s with the subject %.100q", t.place, s.Text, s.From, s.Subject)
		return
	case t.has[m.Mark]:
		t.find(Repeated, "%s is in %s again", m, t.place)
	case s.Text != m.Text():
		t.find(Altered, "%s is %d other bytes in %s: %.100q", m, len(s.Text), t.place, s.Text)
	case s.From != m.From || m.Signed && s.Unverified || m.Titled && s.Subject != m.Mark.String():
		t.find(Altered, "%s is shown in %s as from %s (unverified: %v) with the subject %.100q", m, t.place, s.From, s.Unverified, s.Subject)
	}
	t.has[m.Mark] = true
}

func (t *Tally) find(flaw Flaw, format string, args ...any) {
	t.findings = append(t.findings, Finding{flaw, fmt.Sprintf(format, args...)})
}

// Count is what became of the messages of one path.
type Count struct {
	Path string
	// Delivered were confirmed and arrived. Failed were taken, and their sender told why they did not.
	Sent, Delivered, Failed int
	// Doubtful were refused or not answered, and Surfaced of those arrived all the same.
	Doubtful, Surfaced int
}

// Verdict is the result of an audit.
type Verdict struct {
	Counts   []Count
	Findings []Finding
}

// Verdict returns it, once every place has been read.
func (a *Audit) Verdict() (v Verdict) {
	for _, place := range a.places {
		v.Findings = append(v.Findings, a.tallies[place].findings...)
	}
	for m := range a.book.All() {
		at := slices.IndexFunc(v.Counts, func(c Count) bool { return c.Path == m.Path })
		if at < 0 {
			at, v.Counts = len(v.Counts), append(v.Counts, Count{Path: m.Path})
		}
		if m.Fate() != ledger.Unsent {
			v.Findings = append(v.Findings, a.judge(m, &v.Counts[at])...)
		}
	}
	return v
}

func (a *Audit) judge(m *ledger.Message, count *Count) []Finding {
	var lacking []ledger.Place
	for _, place := range m.Places {
		if !a.tallies[place].has[m.Mark] {
			lacking = append(lacking, place)
		}
	}
	inbox := a.tallies[ledger.Place{User: m.From, Folder: ledger.Inbox}]
	switch count.Sent++; {
	case m.Fate().Promised() && len(lacking) == 0:
		count.Delivered++
	case m.Fate() == ledger.Failed || inbox != nil && inbox.reported[m.Mark]:
		count.Failed++
	case m.Fate().Promised():
		return []Finding{{Lost, fmt.Sprintf("%s is not in %v", m, lacking)}}
	case len(lacking) == 0:
		count.Doubtful++
		count.Surfaced++
	case m.Shared && len(lacking) < len(m.Places):
		return []Finding{{Unequal, fmt.Sprintf("%s reached some members, and is not in %v", m, lacking)}}
	default:
		count.Doubtful++
	}
	return nil
}

// Replica is one server's list of a target, as `ums info` compares it with the others.
type Replica struct {
	Domain          string
	Home            bool
	Entries, Behind int
	Trouble         string
}

// Compare requires a target to have a number of homes, and all its replicas to have the same entries.
func Compare(target string, homes int, replicas []Replica) []Finding {
	differ := false
	for _, r := range replicas {
		if differ = differ || r.Trouble != "" || r.Behind != 0 || r.Entries != replicas[0].Entries; r.Home {
			homes--
		}
	}
	if differ || homes != 0 {
		return []Finding{{Unequal, fmt.Sprintf("the replicas of %s are %+v", target, replicas)}}
	}
	return nil
}
