package sheet

import (
	"example.org/ums/internal/codec"
	"example.org/ums/tism/filter"
)

// repeats finds records that equal an earlier one. An asker could not tell them apart.
type repeats struct {
	rows  map[string]int // by each record's encoding
	count int
	// row is the first of them, and original the row that it repeats.
	row, original int
}

// has takes in the record of a row, and reports whether it has seen it before.
func (r *repeats) has(record filter.Attrs, row int) bool {
	key := string(codec.Encode(record))
	original, seen := r.rows[key]
	switch {
	case r.rows == nil:
		r.rows = map[string]int{key: row}
	case !seen:
		r.rows[key] = row
	default:
		if r.count++; r.count == 1 {
			r.row, r.original = row, original
		}
	}
	return seen
}
