package filter

import (
	"testing"

	"example.org/ums/internal/check"
)

func TestTheBookFilterMatches(t *testing.T) {
	f := check.Must(Parse(`author = "John Steinbeck" and price < 400 and (year >= 1930 or title contains "wrath")`))(t)
	book := Attrs{"author": String("john steinbeck"), "price": Float(12.5), "title": String("Grapes of Wrath")}
	check.Equal(t, "match", f.Match(book), true)
	delete(book, "title")
	check.Equal(t, "match without a title", f.Match(book), false)
}
