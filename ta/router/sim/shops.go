package sim

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"example.org/ums/tism/filter"
)

// The size of the book trade.
const (
	authors        = 5000
	authorsInAShop = 5
	booksInAShop   = 20
)

// shop is a client that offers a catalogue.
type shop struct {
	client Client
	books  []filter.Attrs
}

// newShops stocks one shop at each of some agents. Authors are drawn by Zipf's law,
// so a few are in many shops, and most in one or none.
func newShops(random *rand.Rand, agents, count int) (shops []shop) {
	fame := rand.NewZipf(random, 1.1, 4, authors-1)
	for _, agent := range random.Perm(agents)[:count] {
		s := shop{client: Client{Agent: agent, Number: 1}}
		for range authorsInAShop {
			author := int(fame.Uint64())
			for range booksInAShop / authorsInAShop {
				s.books = append(s.books, filter.Attrs{
					"author": authorName(author),
					"title":  filter.String(fmt.Sprintf("%08x, a novel", random.Uint32())),
					"year":   filter.Int(1900 + random.Int64N(120)),
					"price":  filter.Int(5 + random.Int64N(995)),
				})
			}
		}
		shops = append(shops, s)
	}
	return shops
}

func authorName(author int) filter.Value { return filter.String(fmt.Sprintf("Author %d", author)) }

// offers returns what `ums offer --catalog` would offer.
func (s shop) offers() []filter.Filter {
	var summary filter.Summary
	for _, book := range s.books {
		summary.Add(book)
	}
	return summary.Offers()
}

func (s shop) has(query filter.Filter) bool { return slices.ContainsFunc(s.books, query.Match) }

// stockedAuthors returns each author that some shop has, in order.
func stockedAuthors(shops []shop) (names []string) {
	for _, s := range shops {
		for _, book := range s.books {
			names = append(names, book["author"].Literal())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
