package filter

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
)

func summed(t testing.TB, records []Attrs) []Filter {
	t.Helper()
	var summary Summary
	for _, record := range records {
		summary.Add(record)
	}
	offers := summary.Offers()
	for _, offer := range offers {
		check.OK(t, offer.CheckOffer())
	}
	return offers
}

// exactly returns the query that asks for all of a record.
func exactly(t testing.TB, record Attrs) Filter {
	var tests []string
	for name, value := range record {
		tests = append(tests, writeName(name)+" = "+value.Literal())
	}
	return parsed(t, strings.Join(tests, " and "))
}

func TestASummaryIsReachedByEveryQueryThatARecordMatches(t *testing.T) {
	var spared score
	d, queries := newDice(6), samples(t, 6, 200)
	events := slices.DeleteFunc(modelEvents(), func(event Attrs) bool { return len(event) == 0 })
	partial := slices.DeleteFunc(slices.Clone(events), func(event Attrs) bool { return len(event) == 2 })
	for range 100 {
		records := make([]Attrs, 1+d.IntN(5))
		for i := range records {
			records[i] = pick(d, pick(d, events, partial)...)
		}
		offers := summed(t, records)
		for _, q := range queries {
			answered := slices.ContainsFunc(records, func(r Attrs) bool { return hasAll(r, q.Filter) && q.Match(r) })
			spared.add(t, "not reached", q.Filter, offers[0], !slices.ContainsFunc(offers, q.Reaches), !answered)
		}
	}
	spared.atLeast(t, "not reached", 65)
}

// hasAll reports whether a record has every attribute that a query names.
func hasAll(record Attrs, query Filter) bool {
	return all(query.Names(), func(name string) bool { return record[name] != missing })
}

func TestASummaryGivesNoValue(t *testing.T) {
	offer := summed(t, []Attrs{{
		"author": String("John Steinbeck"), "price": Float(351.5), "stock": Int(3), "debt": Int(-1234), "signed": Bool(true), "sold": hour(1),
	}})[0]
	check.Equal(t, "the offer", offer.String(), `author digest "ij" and debt >= -2000 and debt <= -1000 and price >= 300 and price <= 400`+
		` and signed in (false, true) and sold >= 2024-01-01T00:00:00Z and sold <= 2024-12-31T23:59:59.999999Z and stock >= 0 and stock <= 10`)
}

func TestASummaryTurnsAwayMostTextThatItLacks(t *testing.T) {
	for _, count := range []int{1, fewTexts, 900} {
		var books []Attrs
		for i := range count {
			books = append(books, Attrs{"title": String(fmt.Sprint("A Rather Long Title, Volume ", i))})
		}
		offer, reached := summed(t, books)[0], 0
		for i := range 1000 {
			if parsed(t, fmt.Sprintf(`title = "A Rather Long Title, Volume %d"`, count+i)).Reaches(offer) {
				reached++
			}
		}
		if reached > 50 || strings.Contains(offer.String(), "rather") {
			t.Errorf("of %d titles: %d in 1000 others reach %.80s", count, reached, offer)
		}
	}
}

func TestRoundBoundsTakeInTheirNumber(t *testing.T) {
	for _, f := range []float64{0, 1e-300, 9.99, 10, 1000, 999.9999999999999, 1e15, 1e23, 1 << 63, 1e308, math.MaxFloat64} {
		for _, number := range []Value{Float(f), Float(-f), Int(1e18 - 1), Int(-1e18 - 1), Int(math.MaxInt64), Int(math.MinInt64)} {
			record := Attrs{"a": number}
			check.Equal(t, number.Literal(), summed(t, []Attrs{record})[0].Match(record), true)
		}
	}
}

func TestASummaryIsAsTightAsFits(t *testing.T) {
	var books []Attrs
	for i := range 5000 {
		books = append(books, Attrs{
			"author": String(fmt.Sprint("Author ", i%40)), "title": String(fmt.Sprint("Volume ", i)), "price": Float(float64(i) / 4),
		})
	}
	books[7]["signed"] = Bool(true)
	offers := summed(t, books)
	check.Equal(t, "offers", len(offers), 1)
	for text, want := range map[string]bool{
		`author = "author 39" and title = "Volume 4999" and price = 1249.75`: true, `signed = true`: true, `not signed any`: true,
		`author = "Author 40"`: false, `title = "Emma"`: false, `price > 2000`: false, `signed = 1`: false, `isbn any`: false,
	} {
		check.Equal(t, text, parsed(t, text).Reaches(offers[0]), want)
	}
}

func TestASummaryStaysBoundedAndComplete(t *testing.T) {
	d := newDice(7)
	text := func(letters string, length int) Value {
		runes := make([]rune, length)
		for i := range runes {
			runes[i] = pick(d, []rune(letters)...)
		}
		return String(string(runes))
	}
	for name, record := range map[string]func(i int) Attrs{
		"one flag":      func(i int) Attrs { return Attrs{"not": Bool(i%2 == 0)} },
		"hashes":        func(int) Attrs { return Attrs{"sha256": text("0123456789abcdef", 64)} },
		"odd text":      func(int) Attrs { return Attrs{"a": text("İßǰᾳ\u0301e\x00\"\\ΣᎠ語\U0010ffff", 1+d.IntN(90))} },
		"late kanji":    func(i int) Attrs { return Attrs{"a": text([]string{"abcdefghijklm", "語本"}[i/1400], 6)} },
		"mixed kinds":   func(i int) Attrs { return Attrs{"a": pick(d, Int(int64(i)), hour(i), Bool(true), text("xyz", 9))} },
		"optional text": func(i int) Attrs { return Attrs{"id": Int(1), fmt.Sprint("a", i%60): pick(d, text("xyz", 9), Int(1))} },
		"many sorts":    func(i int) Attrs { return Attrs{fmt.Sprint("a", i%100): Int(int64(i))} },
		"long names": func(i int) Attrs {
			attrs := Attrs{}
			for k := range MaxAttrs * (1 - min(i/4, 1)) {
				attrs[fmt.Sprintf("%064d", k+i*32)] = Int(int64(i))
			}
			attrs[fmt.Sprintf("%064d", 0)] = Int(1)
			return attrs
		},
	} {
		records := make([]Attrs, 1500)
		for i := range records {
			records[i] = record(i)
		}
		offers := summed(t, records)
		if len(offers) > MaxOffers {
			t.Errorf("%s: %d offers", name, len(offers))
		}
		for _, record := range records {
			if !slices.ContainsFunc(offers, exactly(t, record).Reaches) {
				t.Fatalf("%s: nothing offers %s", name, record)
			}
		}
	}
}
