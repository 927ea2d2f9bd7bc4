package explore

import (
	"cmp"
	"maps"
	"slices"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/tism"
	"example.org/ums/tism/filter"
	"example.org/ums/ua"
)

const (
	// maxColumns bounds the table. A record's other attributes share one cell.
	maxColumns = 6
	// maxCell is how many characters of a value are shown.
	maxCell = 300
)

// outcome is what a query has brought.
type outcome struct {
	// Tested has the attributes of the query.
	Tested  []string
	Columns []string
	Rows    []row
	// Others and Files say that some row has those.
	Others, Files bool
	Said          []saying
	// People counts those who got the question.
	People int
	// Full says that it ended at the most answers that were wanted, and Broken by a failure.
	Full, Broken bool
}

type row struct {
	Cells, Others []string
	File          *ua.OfferedFile
	Download      string
}

// saying is a person's answer, and the page of its copy in the inbox.
type saying struct{ Text, Message string }

func tabulate(query filter.Filter, answers []ua.Answer) outcome {
	o := outcome{Tested: query.Names()}
	var records []ua.Answer
	for _, a := range answers {
		if a.Message == (tism.ID{}) {
			records = append(records, a)
		} else {
			o.Said = append(o.Said, saying{a.Attrs["text"].String(), link.Message(a.Message)})
		}
	}
	o.Columns = columns(o.Tested, records)
	for _, a := range records {
		r := row{Cells: make([]string, len(o.Columns)), File: a.File, Download: link.With(filePath, "answer", a.ID.String())}
		for _, name := range a.Attrs.Names() {
			value := cut(a.Attrs[name].String())
			switch at := slices.Index(o.Columns, name); {
			case at >= 0:
				r.Cells[at] = value
			case !tellsOfFile(a, name):
				r.Others = append(r.Others, name+": "+value)
			}
		}
		o.Rows, o.Others, o.Files = append(o.Rows, r), o.Others || r.Others != nil, o.Files || r.File != nil
	}
	return o
}

// tellsOfFile reports whether an attribute repeats what the link to a file shows or checks.
func tellsOfFile(a ua.Answer, name string) bool {
	return a.File != nil && (name == "sha256" || name == "size" && a.Attrs[name] == filter.Int(a.File.Size))
}

// columns returns the attributes that were tested, and then those that most records have.
func columns(tested []string, records []ua.Answer) []string {
	weights := map[string]int{}
	for _, a := range records {
		for name := range a.Attrs {
			if slices.Contains(tested, name) {
				weights[name] = len(records) + 1
			} else if !tellsOfFile(a, name) {
				weights[name]++
			}
		}
	}
	names := slices.SortedFunc(maps.Keys(weights), func(a, b string) int { return cmp.Or(weights[b]-weights[a], cmp.Compare(a, b)) })
	return names[:min(len(names), maxColumns)]
}

func cut(text string) string {
	if letters := []rune(text); len(letters) > maxCell {
		return string(letters[:maxCell]) + "…"
	}
	return text
}
