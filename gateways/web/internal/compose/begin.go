package compose

import (
	"errors"
	"slices"

	"example.org/ums/gateways/web/internal/compose/drafts"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/desk"
	"example.org/ums/ua/letter"
)

// begin returns the draft that the query asks for, and keeps nothing.
func (v visit) begin() (c composer, err error) {
	if v.Field("draft") != "" {
		id, err := v.ID("draft")
		if err == nil {
			c.Draft, c.Formatted, err = v.drafts.Peek(v.Context(), id)
		}
		return c, err
	}
	if c.Origin, err = v.origin(); err != nil {
		return c, err
	}
	switch {
	case c.Origin.Answers != tism.ID{}:
		c.Fields, err = v.answer(desk.Original{ID: c.Origin.Answers, All: v.Field("all") != "", In: v.Field("in")})
	case c.Origin.Forwards != tism.ID{}:
		c.Fields.Subject, err = v.forwardSubject(c.Origin.Forwards)
	default:
		c.Fields.To = desk.Listed(v.Field("to"))
	}
	return c, err
}

func (v visit) origin() (o drafts.Origin, err error) {
	switch {
	case v.Field("forward") != "":
		o.Forwards, err = v.ID("forward")
		return o, err
	case v.Field("all") != "":
		o.Answers, err = v.ID("all")
	case v.Field("reply") != "":
		o.Answers, err = v.ID("reply")
	default:
		return o, nil
	}
	if err != nil {
		return o, err
	}
	thread, err := v.Desk.Following(v.Context(), o.Answers)
	o.InReplyTo, o.References = thread.InReplyTo, thread.References
	return o, err
}

func (v visit) answer(to desk.Original) (drafts.Fields, error) {
	a, err := v.Desk.Answer(v.Context(), to, v.Zone())
	first := a.To
	if err == nil && to.All {
		first, err = v.Desk.Addressees(v.Context(), to.ID, false)
	}
	rest := slices.DeleteFunc(slices.Clone(a.To), func(r string) bool { return slices.Contains(first, r) })
	return drafts.Fields{To: desk.Listed(first...), Cc: desk.Listed(rest...), Subject: a.Subject, Text: a.Quote}, err
}

func (v visit) forwardSubject(id tism.ID) (string, error) {
	m, err := v.Desk.Message(id)
	return letter.Forward(letter.Header{Subject: m.Subject}).Subject, err
}

// create makes the working copy for a page's first edit. What was typed is worth keeping even
// if the message that it began from has gone since.
func (v visit) create(e drafts.Edit) error {
	if id, err := v.ID("draft"); err == nil {
		if err := v.drafts.Adopt(v.Context(), e.Key, id); !errors.Is(err, wire.NotFound) {
			return err
		}
	}
	origin, err := v.origin()
	if err != nil && !errors.Is(err, wire.NotFound) {
		return err
	}
	return v.drafts.Begin(drafts.Draft{Key: e.Key, Origin: origin, Stamp: drafts.Stamp{Tab: e.Stamp.Tab}})
}
