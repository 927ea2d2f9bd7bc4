package filter_test

import (
	"fmt"

	"example.org/ums/tism/filter"
)

func Example() {
	wanted, _ := filter.Parse(`author = "John Steinbeck" and price < 400`)
	book := filter.Attrs{"author": filter.String("John Steinbeck"), "price": filter.Float(12.5)}
	fmt.Println(wanted.Match(book))

	var shop filter.Summary
	shop.Add(book)
	shop.Add(filter.Attrs{"author": filter.String("Jane Austen"), "price": filter.Int(30)})
	offer := shop.Offers()[0]
	fmt.Println(offer)
	fmt.Println(wanted.Reaches(offer))

	_, err := filter.Parse(`price < 12,50`)
	fmt.Println(err)
	// Output:
	// true
	// author digest "ei ij" and price >= 10 and price <= 40
	// true
	// bad filter: column 9: the decimal mark is a point; write price < 12.50
}
