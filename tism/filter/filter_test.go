package filter

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
)

func parsed(t testing.TB, text string) Filter {
	t.Helper()
	f, err := Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return f
}

func TestMatch(t *testing.T) {
	book := Attrs{
		"author": String("John Steinbeck"), "title": String("The Grapes of Wrath"), "price": Float(12.5), "year": Int(1939),
		"first_edition": Bool(true), "listed": Time(time.Date(2024, 3, 1, 14, 30, 0, 0, time.UTC)), "shelf": String("007"),
		"town": String("Gro\u0308ßenwahn"), "path": String(`C:\new\a*b`), "serial": Int(1<<53 + 1), "not": Int(1),
	}
	for want, texts := range map[bool][]string{true: {
		`author = "John Steinbeck" and price < 400 and (year >= 1930 or title contains "wrath")`,
		`AUTHOR = "john steinbeck" AND NOT Year = 1940`, `town = "GRÖSSENWAHN"`, `town like "gr?ssen*"`,
		`year = 1939.0`, `price > 12`, `price <= 12.5`, `serial > 9007199254740992.0`, `year > -5`,
		`first_edition = true`, `"First Edition" != false`, `first-edition any`, `"not" = 1`,
		`listed = 2024-03-01`, `listed <= 2024-03-01`, `listed < 2024-03-02`, `listed = 2024-03-01T15:30+01:00`,
		`listed > 2024-03-01 14:29`, `listed >= "2024-03-01"`, `listed in (2024-03-01, 2025-01-01)`,
		`title prefix "the g"`, `title suffix "WRATH"`, `title like "*gr?pes*"`, `title contains ""`, `author < "k"`,
		`path = "C:\new\a*b"`, `path like "*a\*b"`, `shelf = "007"`, `shelf in [7, "007"]`, `year not in (1,2,3)`,
		`not isbn = 1`, `not isbn any`, `year = 1 and year = 2 or year = 1939`,
	}, false: {
		`isbn != 1`, `isbn any`, `author != 1`, `year = "1939"`, `year prefix "19"`, `shelf = 7`, `first_edition = 1`,
		`serial = 9007199254740992.0`, `listed > 2024-03-01`, `listed != 2024-03-01`, `listed = 2024-03-01T00:00:00Z`,
		`title like "grapes"`, `title = "*"`, `title contains "g*s"`, `title like "*wrath?"`, `title like "the*wrath*h"`,
		`not year = 1939 and year = 1`, `year = 1 and (year = 2 or year = 1939)`,
	}} {
		for _, text := range texts {
			check.Equal(t, text, parsed(t, text).Match(book), want)
		}
	}
	check.Equal(t, "the zero filter", Filter{}.Match(book), false)
}

func TestCurlyQuotesMatchStraightOnes(t *testing.T) {
	spellings := []string{`O'Brien's "Third" e-book`, "O’Brien’s “Third”\u00A0e–book", "OʼBrien‘s „Third“ e‑book"}
	for _, typed := range spellings {
		for _, saved := range spellings {
			query, record := parsed(t, `a contains "o’b" and a = `+Quote(typed)), Attrs{"a": String(saved)}
			check.Equal(t, typed+" on "+saved, query.Match(record) && query.Reaches(summed(t, []Attrs{record})[0]), true)
		}
	}
}

func TestMatchTakesLongText(t *testing.T) {
	post := Attrs{"text": String(strings.Repeat("a", 1<<20) + "É")}
	check.Equal(t, "words", parsed(t, `text contains "aé" and text like "*a?a*a*a?"`).Match(post), true)
	check.Equal(t, "near misses", parsed(t, `text like "`+strings.Repeat("*a?", 30)+`*b"`).Match(post), false)
}

func TestSpellingsOfOneFilter(t *testing.T) {
	const want = `author = "O'Brien" and price <= -4.5 and not year in (1, 2)`
	for _, text := range []string{
		want,
		`Author="O'Brien"AND(price<=-4.50)And year NOT IN[1,2,]`,
		"\uFEFF author\u00a0=\t“O'Brien” and\r\n(price ≤ −4.5 and not (year in (1, 2)))\r\n",
		`"Author" = 'O\'Brien' and price <= -45e-1 and not year in (1, 2)`,
		`author = „O'Brien“ and price <= -4.5 and not year in (1, 2)`,
	} {
		check.Equal(t, text, parsed(t, text).Key(), want)
	}
	check.Same(t, "names", parsed(t, want+" or year any").Names(), []string{"author", "price", "year"})
}

func TestTextCannotLeaveItsQuotes(t *testing.T) {
	for _, text := range []string{`" or a any or a = "`, `\`, `\u{41}`, "\x1b[2J\n\u202e", "“curly”"} {
		f := parsed(t, "a = "+Quote(text))
		check.Equal(t, "its own text", f.Match(Attrs{"a": String(text)}), true)
		check.Equal(t, "other text", f.Match(Attrs{"a": String("A")}), false)
		check.Equal(t, "shown", printable(f.String()), f.String())
	}
}

func TestRelations(t *testing.T) {
	type relation func(Filter, Filter) bool
	covers, overlaps, reaches, serves := Filter.Covers, Filter.Overlaps, Filter.Reaches, Filter.Serves
	const shop = `author = "John Steinbeck" and firstedition = true and title any`
	for _, c := range []struct {
		f     string
		holds relation
		g     string
		want  bool
	}{
		{`price < 400`, covers, `price <= 399.5 and year any`, true},
		{`price < 400`, covers, `price <= 400`, false},
		{`a < 5 or a >= 5`, covers, `a > 0`, true},
		{`a != true`, covers, `a = false`, true},
		{`a prefix "ab"`, covers, `a like "abc*d" or a = "AB"`, true},
		{`a contains "b"`, covers, `a prefix "abc" or a suffix "bb"`, true},
		{`a like "x?*"`, covers, `a like "xy*z"`, true},
		{`a like "x?y"`, covers, `a like "x*y"`, false},
		{`not a contains "bc"`, covers, `not a contains "b"`, true},
		{`a = 1`, covers, `a = 1 and b any`, true},
		{`a suffix ".pdf"`, overlaps, `a suffix ".txt"`, false},
		{`a = 1`, overlaps, `b = 1`, true},
		{`a > 1`, overlaps, `a > "1"`, false},
		{`author = "John Steinbeck" and firstedition = true and title = "Grapes of Wrath"`, reaches, shop, true},
		{`title contains "wrath"`, reaches, shop, true},
		{`author = "Jane Austen"`, reaches, shop, false},
		{`not author = "John Steinbeck"`, reaches, shop, false},
		{`author contains "austen"`, reaches, shop, false},
		{`title any and price < 400`, reaches, shop, false},
		{`title any and not signed = true`, reaches, shop, false},
		{`not signed = true`, reaches, shop, false},
		{`not title = "Emma"`, reaches, shop, true},
		{`title any or signed = true`, reaches, shop, true},
		{`a = 1 and b any`, serves, `a = 1`, true},
		{`a = 1`, serves, `a = 1 and b any`, false},
		{`a > 0 and b in (1, 2)`, serves, `a = 1 and b = 2`, true},
		// `not b = 2` reaches only the second.
		{`a = 1`, serves, `a = 1 and not b any`, false},
		{`a digest "k 2b"`, covers, `a digest "kx 2b7"`, true},
		{`a digest "kx"`, covers, `a digest "k"`, false},
		{`a digest "k"`, overlaps, `a digest "m" or a = 1`, false},
		{`a digest "k"`, overlaps, `a contains "x"`, true},
	} {
		check.Equal(t, c.f+" | "+c.g, c.holds(parsed(t, c.f), parsed(t, c.g)), c.want)
	}
}

func TestCheckOffer(t *testing.T) {
	for want, texts := range map[error][]string{
		nil: {
			`topic = "bees"`, `price < 400 and title any`, `name suffix ".pdf"`, `a = 1 and not b = 2`, `a = 1 and b any or b = 1 and a any`,
			`author = "John Steinbeck" and firstedition = true and title any`, `a != true`, `a > 0 and a != 5`, `a like "??"`, `a >= "m"`, `a digest "k"`,
		},
		ErrTooWide: {
			`title any`, `a any and b any`, `a = 1 or b any`, `a = 1 or not a = 1`, `not a = 1`, `a < 5 or a >= 5`, `a = "x" or a != "x"`,
			`a prefix ""`, `a contains ""`, `a suffix ""`, `a like "**"`, `a >= ""`, `a < 5 and b any or a >= 5 and b any`,
			`a contains "x" or a any and not a contains "x"`, `a != 1`, `a != "x"`, `a != ""`, `a != 2024-03-01`, `a != 1 and b != 2`, `a < 1 or a > 2`,
			`a any and a not in (1, 2)`, `a > ""`, `a >= "0"`, `a like "?*"`, `a prefix "" and not a digest "k"`, `a digest "a b c d e f g h i j k l m n o p q"`,
		},
		ErrEmpty: {`a = 1 and a = 2`, `a < 1 and a > 1`, `a < ""`, `a = "x" and a contains "y"`, `a contains "xy" and not a contains "y"`},
	} {
		for _, text := range texts {
			if err := parsed(t, text).CheckOffer(); !errors.Is(err, want) {
				t.Errorf("%s: got %v, want %v", text, err, want)
			}
		}
	}
	check.Is(t, "the zero filter", Filter{}.CheckOffer(), ErrEmpty)
}

func TestNothingLiesBetweenAPointAndTheNext(t *testing.T) {
	for _, pair := range [][2]Value{
		{missing, Bool(false)}, {Bool(false), Bool(true)}, {Bool(true), Float(-math.MaxFloat64)},
		{Float(math.Nextafter(-(1 << 63), math.Inf(-1))), Int(math.MinInt64)}, {Int(-1<<53 - 1), Int(-1 << 53)},
		{Int(-1 << 53), Int(-1<<53 + 1)}, {Float(-math.SmallestNonzeroFloat64), Int(0)}, {Int(1), Float(1 + 0x1p-52)},
		{Int(1 << 53), Int(1<<53 + 1)}, {Int(math.MaxInt64), Float(1 << 63)},
		{Float(math.MaxFloat64), ParseValue("0000-01-01")}, {ParseValue("9999-12-31T23:59:59.999999Z"), String("")},
	} {
		check.Equal(t, "after "+pair[0].Literal(), pair[0].next(), pair[1])
		check.Equal(t, "order after "+pair[0].Literal(), compare(pair[0], pair[1]), -1)
	}
}
