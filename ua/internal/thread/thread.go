// Package thread finds the messages of a mail thread, and decides which of them
// can be shown to all who took part without giving away a blind copy.
//
// [Around] puts a thread in order by what heads say, and [Sift] goes
// through it by what headers say. Neither does any input or output. [Of] and [Browse]
// find the threads that a screen shows.
package thread

import (
	"cmp"
	"slices"

	"example.org/ums/tism"
)

// Letter is one message, as its head describes it.
type Letter struct {
	ID tism.ID
	// Name and Parent are message identifiers (RFC 5322 section 3.6.4).
	Name, Parent string
	Time         tism.Time
	// Unsigned is set if its sealer did not write it.
	Unsigned bool
}

// Around returns the thread that one of the letters is in: first the message that
// it goes back to, then the others by time, but none before what it answers. Of
// letters with one name it takes one, a signed one by choice.
func Around(id tism.ID, all []Letter) []Letter {
	byName, answers := map[string]Letter{}, map[string][]string{}
	var start string
	for _, l := range slices.SortedFunc(slices.Values(all), byTime) {
		if had, ok := byName[l.Name]; !ok || had.Unsigned && !l.Unsigned {
			byName[l.Name] = l
		}
		if l.ID == id {
			start = l.Name
		}
	}
	if _, ok := byName[start]; !ok {
		return nil
	}
	for _, l := range byName {
		answers[l.Parent] = append(answers[l.Parent], l.Name)
	}
	root := byName[start]
	for seen := map[string]bool{start: true}; ; {
		parent, ok := byName[root.Parent]
		if !ok || seen[parent.Name] {
			break
		}
		root, seen[parent.Name] = parent, true
	}
	// Answers to a message that the user lacks are a thread too.
	thread, taken := []Letter{root}, map[string]bool{root.Name: true}
	take := func(parent string, after tism.Time) {
		for _, name := range answers[parent] {
			if l := byName[name]; !taken[name] {
				l.Time, taken[name] = max(l.Time, after+1), true
				thread = append(thread, l)
			}
		}
	}
	if root.Parent != "" {
		take(root.Parent, root.Time)
	}
	for done := 0; done < len(thread); {
		for _, l := range thread[done:] {
			take(l.Name, l.Time)
			done++
		}
	}
	slices.SortFunc(thread, byTime)
	return thread
}

func byTime(a, b Letter) int { return cmp.Or(cmp.Compare(a.Time, b.Time), a.ID.Compare(b.ID)) }

// Exchange is a letter with the people that it shows.
type Exchange struct {
	Letter
	// From has its author's address, and any other that they may send as. To has
	// those in its To and Cc.
	From, To []string
	// Own is set if the user wrote it.
	Own bool
}

// Sift says of each of a thread's letters, in order, whether it can be shared, and
// returns the people that those show. An author whom no shared letter has named may
// have had a blind copy. Their letter is withheld, with every answer to it, unless
// they gave that away themselves, by answering to all.
func Sift(thread []Exchange) (shared []bool, people []string) {
	named, withheld, byName := map[string]bool{}, map[string]bool{}, map[string]Exchange{}
	for i, e := range thread {
		answered, ok := byName[e.Parent]
		if byName[e.Name] = e; !ok {
			answered = thread[0]
		}
		known := e.Own || slices.ContainsFunc(e.From, func(a string) bool { return named[a] })
		ok = i == 0 || !withheld[e.Parent] && (known || e.reachesAllOf(answered))
		if shared, withheld[e.Name] = append(shared, ok), !ok; !ok {
			continue
		}
		for _, address := range slices.Concat(e.From, e.To) {
			if !named[address] {
				named[address], people = true, append(people, address)
			}
		}
	}
	return shared, people
}

// reachesAllOf reports whether a letter is openly to all whom another was, such as
// a mailing list. One that was to nobody but its author shows no readers to reach.
func (e Exchange) reachesAllOf(other Exchange) bool {
	shown, readers := map[string]bool{}, 0
	for _, address := range e.To {
		shown[address] = true
	}
	for _, address := range other.To {
		if slices.Contains(other.From, address) {
			continue
		}
		if readers++; !shown[address] {
			return false
		}
	}
	return readers > 0
}
