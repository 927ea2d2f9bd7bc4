package nntp

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
)

// overviewFormat is in the order of RFC 3977, section 8.4, and so is overviewValues.
var overviewFormat = []string{"Subject:", "From:", "Date:", "Message-ID:", "References:", ":bytes", ":lines", "Xref:full"}

func overviewValues(o ua.Overview) []string {
	return []string{o.Subject, o.From, o.Date, o.MessageID, o.References, fmt.Sprint(o.Bytes), fmt.Sprint(o.Lines), o.Xref}
}

// report is OVER, HDR or the older form of either.
type report struct {
	code int
	// older is as RFC 2980 has it: a range without articles gives an empty list.
	older bool
}

func (r report) over(s *session, args []string) error {
	return r.run(s, args, func(o ua.Overview) (string, error) {
		values := overviewValues(o)
		values[len(values)-1] = "Xref: " + o.Xref
		return fmt.Sprintf("%d\t%s", o.Article.Number, strings.Join(values, "\t")), nil
	})
}

func (r report) hdr(s *session, args []string) error {
	return r.fields(s, args[0], args[1:], func(string) bool { return true })
}

// fields reports one field of some articles, where its value is wanted.
func (r report) fields(s *session, name string, articles []string, wanted func(value string) bool) error {
	column := slices.IndexFunc(overviewFormat, func(format string) bool {
		return strings.EqualFold(strings.TrimSuffix(strings.TrimSuffix(format, "full"), ":"), name)
	})
	if column < 0 && strings.HasPrefix(name, ":") {
		return refusal{503, "The only metadata items are :bytes and :lines"}
	}
	return r.run(s, articles, func(o ua.Overview) (value string, err error) {
		if column >= 0 {
			value = overviewValues(o)[column]
		} else {
			value, err = s.headerField(o.Article, name)
		}
		if !wanted(value) {
			return "", err
		}
		label := fmt.Sprint(o.Article.Number)
		if r.older {
			if value = cmp.Or(value, "(none)"); o.Article.Number == 0 {
				label = o.MessageID
			}
		}
		return label + " " + value, err
	})
}

// headerField opens an article for a field that no overview has.
func (s *session) headerField(a ua.Article, name string) (string, error) {
	text, _, err := s.user.OpenArticle(s.ctx, a)
	if err != nil {
		return "", err
	}
	header, _, err := letter.ReadBlock(strings.NewReader(text))
	if err != nil {
		return "", err
	}
	return oneLine(append(header.Values(name), "")[0]), nil
}

// run sends the lines of the articles that are chosen, leaving out any that is empty.
func (r report) run(s *session, args []string, lineOf func(ua.Overview) (string, error)) error {
	c, err := s.parseChoice(args)
	if err != nil {
		return err
	}
	b, found := s.block(r.code, "Articles follow"), false
	for o, err := range s.overviews(c) {
		var line string
		if err == nil {
			line, err = lineOf(o)
		}
		if errors.Is(err, wire.NotFound) {
			continue // It has just been taken back.
		}
		if found = true; err != nil || line != "" && !b.add(line) {
			return b.end(cmp.Or(err, b.err))
		}
	}
	if !found && (!r.older || c.none != errNoNumber) {
		return c.none
	}
	return b.end(nil)
}

func (s *session) overviews(c choice) iter.Seq2[ua.Overview, error] {
	if c.byID == nil {
		return s.user.Overviews(*s.group, c.numbers)
	}
	return func(yield func(ua.Overview, error) bool) { yield(s.user.Overview(*c.byID)) }
}
