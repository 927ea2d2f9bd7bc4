package checker

import (
	"fmt"
	"slices"
	"testing"

	"example.org/ums/cmd/internal/e2e/campaign/ledger"
	"example.org/ums/internal/check"
)

var (
	annInbox = ledger.Place{User: "ann@a.example", Folder: ledger.Inbox}
	annRoom  = ledger.Place{User: "ann@a.example", Folder: "ops"}
	bobInbox = ledger.Place{User: "bob@b.example", Folder: ledger.Inbox}
	bobRoom  = ledger.Place{User: "bob@b.example", Folder: "ops"}
)

// scene is a finished campaign in which ann wrote to bob, and all went well.
type scene struct {
	book                              ledger.Ledger
	mail, line, doubt, failed, unsent *ledger.Message
	folders                           map[ledger.Place][]Seen
}

func shown(m *ledger.Message) Seen {
	return Seen{From: m.From, Subject: m.Mark.String(), Text: m.Text()}
}

func newScene() *scene {
	s := &scene{book: ledger.Ledger{Seed: 7}}
	letters := &ledger.Route{Path: "mail", From: annInbox.User, Places: []ledger.Place{bobInbox}, Titled: true, Signed: true}
	posts := &ledger.Route{Path: "chat", From: annInbox.User, Places: []ledger.Place{annRoom, bobRoom}, Shared: true, Signed: true}
	plan := func(route *ledger.Route, size int, fate ledger.Fate) *ledger.Message {
		m := s.book.Plan(route, size)
		m.Record(fate)
		return m
	}
	s.mail, s.failed, s.unsent = plan(letters, 100_000, ledger.Confirmed), plan(letters, 40, ledger.Failed), plan(letters, 40, ledger.Unsent)
	s.line, s.doubt = plan(posts, 40, ledger.Confirmed), plan(posts, 40, ledger.InDoubt)
	s.folders = map[ledger.Place][]Seen{bobInbox: {shown(s.mail)}, annRoom: {shown(s.line)}, bobRoom: {shown(s.line)}}
	return s
}

func (s *scene) add(seen Seen, places ...ledger.Place) {
	for _, place := range places {
		s.folders[place] = append(s.folders[place], seen)
	}
}

func (s *scene) verdict() Verdict {
	audit := NewAudit(&s.book)
	for place, all := range s.folders {
		for _, seen := range all {
			audit.Tally(place).Add(seen)
		}
	}
	return audit.Verdict()
}

func TestEachFlawIsFound(t *testing.T) {
	report := func(m *ledger.Message) Seen { return Seen{Subject: "Undelivered: " + m.Mark.String()} }
	for name, c := range map[string]struct {
		change func(*scene)
		want   []Flaw
	}{
		"nothing":                    {func(*scene) {}, nil},
		"mail is missing":            {func(s *scene) { s.folders[bobInbox] = nil }, []Flaw{Lost}},
		"one member lacks a line":    {func(s *scene) { s.folders[annRoom] = nil }, []Flaw{Lost}},
		"its sender is told":         {func(s *scene) { s.folders[bobInbox] = nil; s.add(report(s.mail), annInbox) }, nil},
		"someone else is told":       {func(s *scene) { s.folders[bobInbox] = []Seen{report(s.mail)} }, []Flaw{Invented, Lost}},
		"mail comes twice":           {func(s *scene) { s.add(shown(s.mail), bobInbox) }, []Flaw{Repeated}},
		"a doubt comes once":         {func(s *scene) { s.add(shown(s.doubt), annRoom, bobRoom) }, nil},
		"a doubt comes twice":        {func(s *scene) { s.add(shown(s.doubt), annRoom, bobRoom, bobRoom) }, []Flaw{Repeated}},
		"a doubt reaches one member": {func(s *scene) { s.add(shown(s.doubt), bobRoom) }, []Flaw{Unequal}},
		"the last letter differs":    {func(s *scene) { s.folders[bobInbox][0].Text = s.mail.Text()[:s.mail.Size-1] + "?" }, []Flaw{Altered}},
		"the text is cut short":      {func(s *scene) { s.folders[bobInbox][0].Text = s.mail.Text()[:200] }, []Flaw{Altered}},
		"the subject differs":        {func(s *scene) { s.folders[bobInbox][0].Subject = "other" }, []Flaw{Altered}},
		"the author differs":         {func(s *scene) { s.folders[bobRoom][0].From = bobRoom.User }, []Flaw{Altered}},
		"the author is unverified":   {func(s *scene) { s.folders[bobRoom][0].Unverified = true }, []Flaw{Altered}},
		"a text has no mark":         {func(s *scene) { s.add(Seen{Text: "hello"}, bobInbox) }, []Flaw{Invented}},
		"a mark was never given":     {func(s *scene) { s.add(Seen{Text: "m5 abc"}, bobInbox) }, []Flaw{Invented}},
		"it was never sent":          {func(s *scene) { s.add(shown(s.unsent), bobInbox) }, []Flaw{Invented}},
		"mail reaches the room":      {func(s *scene) { s.add(shown(s.mail), bobRoom) }, []Flaw{Invented}},
	} {
		s := newScene()
		c.change(s)
		var flaws []Flaw
		for _, finding := range s.verdict().Findings {
			flaws = append(flaws, finding.Flaw)
		}
		check.Equal(t, name, fmt.Sprint(flaws), fmt.Sprint(c.want))
	}
}

func TestFailuresAndDoubtsAreCountedApart(t *testing.T) {
	s := newScene()
	s.add(shown(s.doubt), annRoom, bobRoom)
	check.Same(t, "the counts", s.verdict().Counts, []Count{
		{Path: "mail", Sent: 2, Delivered: 1, Failed: 1},
		{Path: "chat", Sent: 2, Delivered: 1, Doubtful: 1, Surfaced: 1},
	})
}

func TestUnequalReplicasAreFound(t *testing.T) {
	equal := []Replica{{Domain: "a", Home: true, Entries: 9}, {Domain: "b", Home: true, Entries: 9}, {Domain: "c", Entries: 9}}
	check.Equal(t, "findings among equals", len(Compare("ops", 2, equal)), 0)
	for name, change := range map[string]func([]Replica) []Replica{
		"a shorter list":    func(r []Replica) []Replica { r[2].Entries--; return r },
		"different entries": func(r []Replica) []Replica { r[0].Behind, r[1].Behind = 1, 1; return r },
		"no answer":         func(r []Replica) []Replica { r[1].Trouble = "out of reach"; return r },
		"a missing home":    func(r []Replica) []Replica { return r[1:] },
		"no replica":        func([]Replica) []Replica { return nil },
	} {
		check.Equal(t, "findings with "+name, len(Compare("ops", 2, change(slices.Clone(equal)))), 1)
	}
}

func TestMailIsReadAsItWasWritten(t *testing.T) {
	s := newScene()
	check.Equal(t, "the mail", parse([]byte(s.mail.Mail("To", bobInbox.User))), shown(s.mail))
}
