package sheet

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"example.org/ums/tism/filter"
	"example.org/ums/ua/catalog/internal/cell"
)

// maxNesting bounds objects within objects.
const maxNesting = 4

// between is what may stand between records, so that one array of them is read too.
var between = regexp.MustCompile(`^(?:[\s,\[\]]+|(?://|#).*)*`)

// objects gathers JSON objects into a table.
type objects struct {
	*table
	columns map[string]int
	// counted marks the columns that have a JSON number or boolean.
	counted map[int]bool
}

func readJSON(text string) (*table, error) {
	o := objects{&table{unit: "line", usual: cell.Styles{Decimal: cell.Point}, quoted: map[int]bool{}}, map[string]int{}, map[int]bool{}}
	for number := 1; ; {
		skipped := between.FindString(text)
		if number, text = number+strings.Count(skipped, "\n"), text[len(skipped):]; text == "" {
			break
		}
		d := json.NewDecoder(strings.NewReader(text))
		var fields map[string]json.RawMessage
		switch err := d.Decode(&fields); {
		case text[0] != '{':
			return nil, o.errorf(number, `it is not a JSON object, such as {"title": "Germinal"}`)
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, o.errorf(number, "the object that begins here is not closed")
		case err != nil:
			return nil, o.errorf(number, "it is not valid JSON: %w", err)
		}
		r := row{number: number}
		if err := o.take(&r, "", fields, maxNesting); err != nil {
			return nil, err
		}
		if err := o.add(r); err != nil {
			return nil, err
		}
		number, text = number+strings.Count(text[:d.InputOffset()], "\n"), text[d.InputOffset():]
	}
	for column := range o.names {
		o.quoted[column] = !o.counted[column]
	}
	return o.table, nil
}

// take puts an object's fields in a row. Those of an inner object get its name before theirs.
func (o objects) take(r *row, prefix string, fields map[string]json.RawMessage, depth int) error {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		var inner map[string]json.RawMessage
		if raw := fields[key]; raw[0] != '{' || json.Unmarshal(raw, &inner) != nil {
			if err := o.put(r, filter.FoldName(prefix+cell.Tidy(key)), raw); err != nil {
				return err
			}
		} else if depth == 0 {
			return o.errorf(r.number, "its objects are nested more than %d deep", maxNesting)
		} else if err := o.take(r, prefix+key+".", inner, depth-1); err != nil {
			return err
		}
	}
	return nil
}

func (o objects) put(r *row, name string, raw json.RawMessage) error {
	c := cellOf(raw)
	if c.Kind == cell.Blank || name == "" {
		return nil
	}
	column, known := o.columns[name]
	if !known {
		if column = len(o.names); column == maxColumns {
			return o.errorf(r.number, "the records have more than %d different keys", maxColumns)
		}
		o.columns[name], o.names = column, append(o.names, name)
	}
	if slices.ContainsFunc(r.cells, func(other placed) bool { return other.column == column }) {
		return o.errorf(r.number, "two of its keys are both read as %.60q; rename one", name)
	}
	c.Stated = raw[0] != '"' && c.Kind.Typed()
	o.counted[column] = o.counted[column] || c.Stated
	r.cells = append(r.cells, placed{column, c})
	return nil
}

// cellOf reads a value that is valid JSON. A list becomes text, for `contains` to search.
func cellOf(raw json.RawMessage) cell.Cell {
	switch raw[0] {
	case 'n':
		return cell.Cell{}
	case '"':
		return cell.Read(unquoted(raw))
	case '[':
		var items []json.RawMessage
		_ = json.Unmarshal(raw, &items)
		texts := make([]string, len(items))
		for i, item := range items {
			texts[i] = unquoted(item)
		}
		if text := cell.Tidy(strings.Join(texts, ", ")); text != "" {
			return cell.Cell{Text: text, Kind: cell.Word}
		}
		return cell.Cell{}
	}
	c := cell.Read(string(raw))
	// An integer too long for 64 bits stays text, and keeps its digits.
	if value, ok := cell.ParseNumber(c.Text); ok && (value.Kind() == filter.KindInt || strings.ContainsAny(c.Text, ".eE")) {
		return cell.Exactly(c.Text, cell.Number, value)
	}
	return c
}

func unquoted(raw json.RawMessage) string {
	text := string(raw)
	_ = json.Unmarshal(raw, &text) // what is not a string stays as it is written
	return text
}
