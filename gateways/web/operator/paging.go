package operator

import "strconv"

// pageSize is how many rows a list shows at once.
const pageSize = 50

// paging leads through a list that is held whole.
type paging struct {
	First, Last, Total int
	Earlier, Later     string
}

// pageOf returns the part of a list that a visit asks for.
func pageOf[T any](v *visit, all []T) ([]T, paging) {
	at := func(number int) string {
		query := v.R.URL.Query()
		query.Set("page", strconv.Itoa(number))
		return v.R.URL.Path + "?" + query.Encode()
	}
	pages := (len(all) + pageSize - 1) / pageSize
	number, _ := strconv.Atoi(v.Field("page"))
	number = max(1, min(number, pages))
	p := paging{First: (number-1)*pageSize + 1, Last: min(number*pageSize, len(all)), Total: len(all)}
	if number > 1 {
		p.Earlier = at(number - 1)
	}
	if number < pages {
		p.Later = at(number + 1)
	}
	return all[p.First-1 : p.Last], p
}
