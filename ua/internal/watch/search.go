package watch

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
	"example.org/ums/ua/internal/index"
)

// The attributes of a post, whether the user has received it or it is announced.
const (
	attrTarget  = "target"
	attrKind    = "kind"
	attrFrom    = "from"
	attrSubject = "subject"
	attrDate    = "date"
	attrSize    = "size"
	attrText    = "text"
)

var attributes = []string{attrSubject, attrText, attrFrom, attrTarget, attrKind, attrDate, attrSize}

// shapes has what is true of every post, and the mend for a filter that contradicts it.
var shapes = []struct{ holds, mend string }{
	{`size >= 0`, "size is a number of bytes, as in size > 100000"},
	{`date > 1900-01-01`, "date is a time, as in date >= 2024-03-01"},
	{`subject >= "" and text >= "" and from >= "" and target >= ""`, "subject, text, from and target are text, so put their values in quotes"},
	{
		`kind in ("mailbox", "pager", "voicemail", "fax", "room", "group", "blog", "forum", "digest")`,
		`kind is that of a target which keeps posts, such as "mailbox", "room", "group", "blog" or "forum"`,
	},
}

const maxWords = 100

// Search is what a watch asks of a post's content.
type Search struct {
	// Filter, unless it is zero, tests subject, text, from, target, kind, date and size.
	Filter filter.Filter
	// Words must each be in the subject, the addresses or the text, as for a search.
	Words []string
}

var (
	// comparing finds, outside quotes, what only a filter has.
	comparing = regexp.MustCompile(`[<>=]|(?i)\S\s+(contains|prefix|suffix|like|in)\s*[("'\[]|^[\s(]*(not\s+)?(` +
		strings.Join(attributes, "|") + `)\s+((contains|prefix|suffix|like|in)\b|\S+\s+["'])`)
	quoted = regexp.MustCompile(`"[^"]*"`)
	link   = regexp.MustCompile(`\w://\S*`)
	phrase = regexp.MustCompile(`"([^"]*)"|\S+`)
)

// ParseSearch reads a filter, or else words, of which those in double quotes are a
// phrase. Text that was meant for a filter gives that filter's error.
func ParseSearch(text string) (Search, error) {
	if len(text) > filter.MaxLength {
		return Search{}, wire.TooLarge.Errorf("a search may have %d bytes at most", filter.MaxLength)
	}
	f, err := filter.Parse(text)
	if err == nil {
		return Search{Filter: f}, nil
	}
	if comparing.MatchString(link.ReplaceAllString(quoted.ReplaceAllString(text, `""`), "")) {
		return Search{}, err
	}
	var words []string
	for _, found := range phrase.FindAllStringSubmatch(text, -1) {
		if strings.EqualFold(found[0], "or") {
			return Search{}, errors.New(`a post must have every word; for a choice, write a filter such as text contains "a" or text contains "b", and put a phrase in double quotes`)
		}
		if found[1] != "" {
			found[0] = found[1]
		}
		words = append(words, found[0])
	}
	return Search{Words: words}, nil
}

// String returns the search for a person to read.
func (s Search) String() string {
	var parts []string
	for _, word := range s.Words {
		parts = append(parts, filter.String(word).Literal())
	}
	return strings.TrimSpace(strings.Join(parts, " ") + " " + s.Filter.String())
}

func (s Search) empty() bool { return s.Filter.IsZero() && len(s.Words) == 0 }

// check refuses a search that could never be met, or that says less than it seems to.
func (s Search) check() error {
	all := strings.Join(s.Words, " ")
	switch {
	case len(s.Words) > maxWords || len(all) > filter.MaxLength:
		return wire.TooLarge.Errorf("a watch may have %d words, of %d bytes in all", maxWords, filter.MaxLength)
	case !utf8.ValidString(all) || slices.ContainsFunc(s.Words, index.Blank):
		return wire.Invalid.Errorf("one of the words is empty, or is not UTF-8")
	case s.Filter.IsZero():
		return nil
	}
	return checkFilter(s.Filter)
}

func checkFilter(f filter.Filter) error {
	for _, name := range f.Names() {
		if !slices.Contains(attributes, name) {
			return wire.Invalid.Errorf("no post has the attribute %.80q; a watch can test %s", name, strings.Join(attributes, ", "))
		}
	}
	if !f.Overlaps(f) {
		return wire.Invalid.Errorf("no post can match this filter; see whether an `and` should be an `or`")
	}
	for _, shape := range shapes {
		every, err := filter.Parse(shape.holds)
		if err != nil {
			return err
		}
		if !f.Overlaps(every) {
			return wire.Invalid.Errorf("no post can match this filter: %s", shape.mend)
		}
	}
	return nil
}

// meets reports whether a post meets a watch's search, given the words that it has.
func (r record) meets(attrs filter.Attrs, found index.Found) bool {
	return found.All(r.Words) && (r.Filter.IsZero() || r.Filter.Match(attrs))
}

func (r record) testsText() bool { return slices.Contains(r.Filter.Names(), attrText) }

// searches is false for a watch that takes all of a thread or a target.
func (r record) searches() bool { return !Search{r.Filter, r.Words}.empty() }
