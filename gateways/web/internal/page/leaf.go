package page

import (
	"net/url"
	"strconv"
)

// leafSize is how many things a [Leaf] has.
const leafSize = 50

// Leaf is the part of a list that one page shows. The template "leaves" draws the links
// to the others.
type Leaf[T any] struct {
	Items []T
	// First and Last count from one.
	First, Last, Total int
	Previous, Next     string
}

// LeafOf returns the leaf that a field of the query numbers. It is for a list that is in
// memory anyway, and not for messages.
func LeafOf[T any](v *Visit, field string, all []T) Leaf[T] {
	number, _ := strconv.Atoi(v.Field(field)) // Anything else is the first.
	leaves := max(1, (len(all)+leafSize-1)/leafSize)
	number = min(max(number, 1), leaves)
	to := func(number int) string {
		if number < 1 || number > leaves {
			return ""
		}
		query := v.R.URL.Query()
		query.Set(field, strconv.Itoa(number))
		return (&url.URL{Path: v.R.URL.Path, RawQuery: query.Encode(), Fragment: field}).String()
	}
	from, end := (number-1)*leafSize, min(number*leafSize, len(all))
	return Leaf[T]{all[from:end], from + 1, end, len(all), to(number - 1), to(number + 1)}
}
