package news

import (
	"cmp"
	"context"
	"io"
	"iter"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/internal/reading"
	"example.org/ums/ua/internal/spool"
)

// form is all that an article's bytes depend on, but for its body.
type form struct {
	message present.Message
	in      present.Newsgroup
	groups  []Group
	// key opens the body.
	key tism.Key
}

// formOf puts an article in the reader's own names and numbers.
func (all roll) formOf(s device.Tx, a spool.Article) (form, error) {
	record, _ := spoolOf(s).Record(a.Message)
	var in []Group
	var places []present.Newsgroup
	var moderator string
	for _, p := range record.Places {
		if g, ok := all.withID(p.Group); ok {
			in, places = append(in, g), append(places, present.Newsgroup{Name: g.Name, Number: int64(p.Number)})
			if g.Moderated {
				moderator = cmp.Or(moderator, string(g.held.Title.Owner))
			}
		}
	}
	m, err := s.Message(a.Message)
	if err != nil || len(in) == 0 {
		return form{}, errNoArticle
	}
	f := form{m.Presented(nil), places[0], in, m.Key}
	f.message.MessageID = record.MessageID
	f.in.Server, f.in.Others, f.in.Moderator = string(s.Self.Domain()), places[1:], moderator
	f.in.Earlier = record.Thread[:max(len(record.Thread)-1, 0)]
	return f, nil
}

// Open returns an article's header, with its empty line, and its body.
func Open(ctx context.Context, d *device.Device, a spool.Article) (string, io.Reader, error) {
	f, err := device.ViewFull(d, func(s device.Tx) (form, error) { return rollAround(s, a.Message).formOf(s, a) })
	if err != nil {
		return "", nil, err
	}
	stored, err := reading.Find(d, a.Message)
	if err != nil {
		return "", nil, err
	}
	var unread error
	f.in.Followups = func(asked []string) (names string) {
		names, unread = device.Peek(d, func(s device.Tx) string { return followups(s, f.groups, asked) })
		return names
	}
	header, rest, err := f.message.Article(stored.BodyAt(ctx, d), f.in)
	return header, rest, cmp.Or(err, unread)
}

// Overview is what is known of an article without a body being fetched.
type Overview struct {
	Article spool.Article
	present.Overview
}

// Overviews yields those of the articles in a range.
func Overviews(d *device.Device, g Group, r spool.Range) iter.Seq2[Overview, error] {
	return paged(d, g, r, func(s device.Tx, page []spool.Article) (made []Overview) {
		all := rollOf(s)
		for _, a := range page {
			if o, err := all.overviewOf(s, a); err == nil {
				made = append(made, o)
			}
		}
		return made
	})
}

// OverviewOf returns that of one article.
func OverviewOf(d *device.Device, a spool.Article) (Overview, error) {
	return device.ViewFull(d, func(s device.Tx) (Overview, error) { return rollAround(s, a.Message).overviewOf(s, a) })
}

func (all roll) overviewOf(s device.Tx, a spool.Article) (Overview, error) {
	f, err := all.formOf(s, a)
	if err != nil {
		return Overview{}, err
	}
	f.in.Followups = func(asked []string) string { return followups(s, f.groups, asked) }
	var small *io.SectionReader
	if t, here := s.TISM(a.Message); here && !t.Large() && !f.message.Unreadable {
		small = t.BodyAt(f.key, nil)
	}
	return Overview{a, f.message.Overview(small, f.in)}, nil
}
