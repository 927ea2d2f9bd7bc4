package filter

import (
	"strings"
	"unicode/utf8"
)

// In a pattern's shape, the wildcards are two bytes that no UTF-8 holds.
const (
	anyRun = "\xff"
	anyOne = "\xfe"
)

// A pattern is folded text with wildcards. It reads a value in linear time.
type pattern struct {
	shape   string
	pieces  []string // the shape, split at each anyRun
	machine *machine // if the shape has an anyOne
}

func newPattern(shape string) *pattern {
	p := &pattern{shape: shape, pieces: strings.Split(shape, anyRun)}
	if strings.Contains(shape, anyOne) {
		p.machine = newMachine(shape)
	}
	return p
}

var wildcards = strings.NewReplacer(`\\`, `\`, `\*`, "*", `\?`, "?", "*", anyRun, "?", anyOne)

// shapeOf reads the folded text of a like.
func shapeOf(text string) string {
	shape := wildcards.Replace(text)
	for strings.Contains(shape, anyRun+anyRun) {
		shape = strings.ReplaceAll(shape, anyRun+anyRun, anyRun)
	}
	return shape
}

// headOf returns a shape up to its first wildcard.
func headOf(shape string) string {
	head, _, _ := strings.Cut(shape, anyRun)
	head, _, _ = strings.Cut(head, anyOne)
	return head
}

// tail returns what follows the last wildcard.
func (p *pattern) tail() string {
	last := p.pieces[len(p.pieces)-1]
	return last[strings.LastIndex(last, anyOne)+1:]
}

// matches reports whether folded text fits p. Given another pattern's shape,
// it reports that all which fits that pattern fits p, since only an anyRun
// takes in an anyRun, and only a wildcard an anyOne.
func (p *pattern) matches(text string) bool {
	if p.machine != nil {
		return p.machine.accepts(text)
	}
	last := len(p.pieces) - 1
	text, ok := strings.CutPrefix(text, p.pieces[0])
	for i := 1; ok && i < last; i++ {
		_, text, ok = strings.Cut(text, p.pieces[i])
	}
	return ok && strings.HasSuffix(text, p.pieces[last])
}

// excludes reports that no text ends as both p and q ask.
func (p *pattern) excludes(q *pattern) bool {
	return !strings.HasSuffix(p.tail(), q.tail()) && !strings.HasSuffix(q.tail(), p.tail())
}

// A machine follows every way of matching a pattern at once. Bit i of its
// state says that the text so far fits the pattern's first i characters.
type machine struct {
	enters map[rune]uint64 // the bits that a character can set
	wild   uint64          // those that any character can
	stays  uint64          // those that an anyRun keeps set
	final  uint64
}

func newMachine(shape string) *machine {
	m := &machine{enters: map[rune]uint64{}, final: 1}
	for i, r := range shape {
		if shape[i] == anyRun[0] {
			m.stays |= m.final
			continue
		}
		m.final <<= 1
		if shape[i] == anyOne[0] {
			m.wild |= m.final
		} else {
			m.enters[r] |= m.final
		}
	}
	return m
}

// fitsMachine reports whether a shape needs no more bits than a machine has.
func fitsMachine(shape string) bool {
	return !strings.Contains(shape, anyOne) || utf8.RuneCountInString(shape)-strings.Count(shape, anyRun) <= MaxWildcard
}

func (m *machine) accepts(text string) bool {
	state := uint64(1)
	for i, r := range text {
		var enters uint64
		switch text[i] {
		case anyRun[0]:
		case anyOne[0]:
			enters = m.wild
		default:
			enters = m.wild | m.enters[r]
		}
		if state = state<<1&enters | state&m.stays; state == 0 {
			return false
		}
	}
	return state&m.final != 0
}
