package ua

import (
	"strings"

	"example.org/ums/ua/internal/index"
	"example.org/ums/ua/internal/reading"
	"example.org/ums/ua/letter"
)

// Wants says what is about to be asked of some copies.
type Wants struct {
	// Size is for [Agent.MailSize], and Outline for [Agent.OutlineOf] or [Agent.HeadingOf].
	Size, Outline bool
	// Fields is for [Copy.Fields], and Mail for [Agent.MailOf] or [Agent.HeaderOf].
	Fields, Mail bool
}

// preloaded is what a copy carries after [Agent.Preload]. Either may be nil.
type preloaded struct {
	card   *index.Card
	stored *reading.Stored
}

// Preload reads in one transaction what would take several for each copy, and leaves it
// in the copies, whose small bodies are then in memory. It only saves time: whatever it
// cannot read is tried again, and reported, by the call that needs it.
func (a *Agent) Preload(copies []Copy, wants Wants) {
	listed := wants.Outline || wants.Fields
	_, _ = viewFull(a, func(s session) (none struct{}, _ error) {
		for i := range copies {
			c, opened := &copies[i], listed || wants.Size && !copies[i].exact
			// The index has the header of a copy on no board.
			if opened && c.board == nil {
				if card, ok := index.CardOf(s.DB, c.Message); ok {
					c.card, opened = &card, false
				}
			}
			if opened || wants.Mail {
				if m, err := reading.LookUp(s.Tx, c.Message); err == nil {
					c.stored = &m
				}
			}
		}
		return none, nil
	})
}

// BriefField reports whether [Copy.Fields] knows of a header field. Those that it does
// not are the bulky ones, such as Received and DKIM-Signature.
func BriefField(name string) bool { return index.Brief(strings.ToLower(name)) }

// Fields is [letter.SelectFields] among the brief fields of [Agent.HeaderOf], with the empty
// line. It reports false unless [Agent.Preload] has found them in the index.
func (c Copy) Fields(wanted func(name string) bool) ([]byte, bool) {
	if c.card == nil || c.card.Blank == "" {
		return nil, false
	}
	return append(letter.PickFields(c.card.Fields, wanted), c.card.Blank...), true
}

// keptOutline returns nil unless the copy carries one.
func (c Copy) keptOutline() *letter.Part {
	if c.card == nil {
		return nil
	}
	return c.card.Outline()
}

func (a *Agent) stored(c Copy) (reading.Stored, error) {
	if c.stored != nil {
		return *c.stored, nil
	}
	return reading.Find(a.device, c.Message)
}
