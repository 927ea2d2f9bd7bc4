package filter

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.org/ums/internal/check"
)

func refusal(t *testing.T, text string) *SyntaxError {
	t.Helper()
	mistake, ok := errors.AsType[*SyntaxError](check.Err(Parse(text)))
	if !ok {
		t.Fatalf("%s was not refused", brief(text))
	}
	return mistake
}

func TestErrorsPointAndMend(t *testing.T) {
	// The ^ stands before the column, and is taken out.
	for marked, mend := range map[string]string{
		`^`:                                  `such as author =`,
		`author = ^John Steinbeck and a = 1`: `write author = "John Steinbeck"`,
		`é = "é" and author = ^O'Brien`:      `write author = "O'Brien"`,
		`author = ^Steinbeck, John`:          `write author = "Steinbeck`,
		`street = ^10 Downing Street`:        `write street = "10 Downing Street"`,
		`genre in ("a", ^sci fi, "b")`:       `write "sci fi"`,
		`year prefix ^19`:                    `write year prefix "19"`,
		`author ^== "x"`:                     `write =`,
		`price ^=< 4`:                        `write <=`,
		`price ^<> 4`:                        `write !=`,
		`title ^startswith "x"`:              `write prefix`,
		`title ^contain "x"`:                 `write contains`,
		`title ^is "x"`:                      `write =`,
		`title ^frobs "x"`:                   `use =, !=`,
		`year ^between 1 and 2`:              `write year >= LOW and year <= HIGH`,
		`author ^"x"`:                        `write author = "x"`,
		`a = 1 ^&& b = 2`:                    `write and`,
		`a = 1 ^|| b = 2`:                    `write or`,
		`a = 1^, b = 2`:                      `write and`,
		`a=1^,b=2`:                           `write and`,
		`a = 1 ^b = 2`:                       `join tests with and or or`,
		`a = 1 ^not b = 2`:                   `join tests with and or or`,
		`^!(a = 1)`:                          `write not`,
		`a = 1 and^`:                         `take out the and`,
		`a = "x" or ^"y"`:                    `write a = "y"`,
		`a = 1 or ^2`:                        `write a = 2`,
		`a <^`:                               `add one`,
		`price < ^12,50`:                     `write price < 12.50`,
		`price < ^1.234,50`:                  `write price < 1234.50`,
		`price < ^1,000`:                     `write 1000 or 1.000`,
		`price < ^1,234.50`:                  `write price < 1234.50`,
		`price < ^1 000`:                     `write price < 1000`,
		`price in (^1,5, 2,5)`:               `write 1.5`,
		`price < ^$400`:                      `bare number`,
		`size > ^10 MB`:                      `bare number`,
		`shelf = ^007`:                       `write shelf = 7 or shelf = "007"`,
		`price < ^.5`:                        `write price < 0.5`,
		`day > ^01/02/2024`:                  `year-month-day`,
		`day > ^2024-02-30`:                  `year-month-day`,
		`day > ^1 March 2024`:                `year-month-day`,
		`day > ^today`:                       `year-month-day`,
		`price > 5 and ^< 10`:                `write price <`,
		`price > ^= 5`:                       `write >=`,
		`price ^! = 5`:                       `write !=`,
		`price ^is not null`:                 `write price any`,
		"^\x1b[1mprice > 5":                  `take it out`,
		`signed = ^yes`:                      `write signed = true`,
		`signed < ^true`:                     `write signed = true`,
		`signed^`:                            `write signed = true`,
		`title = ^*`:                         `write title any`,
		`name = ^*.pdf`:                      `write name like "*.pdf"`,
		`title like ^"%wrath%"`:              `write title like "*wrath*"`,
		`1930 <= ^year`:                      `write year >= 1930`,
		`a > 1 ^< 5`:                         `write two tests`,
		`^first edition = true`:              `write first_edition`,
		`^author:steinbeck`:                  `write author = "steinbeck"`,
		`^'author = "x"'`:                    `take off the outer quotes`,
		`a = ^"x`:                            `end the text with "`,
		`a = ^"C:\"`:                         `as \\`,
		`a = ^'O'Brien'`:                     `double quotes`,
		`^(a = 1`:                            `add )`,
		`a = 1^)`:                            `take it out`,
		`a in ^"x"`:                          `write a in (`,
		`a in ^(1, 2`:                        `add )`,
		`a in (1^; 2)`:                       `put a comma`,
		`a = ^(1, 2)`:                        `write a in`,
		"a = \"caf^\xe9\"":                   `UTF-8`,
	} {
		before, after, _ := strings.Cut(marked, "^")
		mistake := refusal(t, before+after)
		if mistake.Column != len([]rune(before))+1 || !strings.Contains(mistake.Mend, mend) {
			t.Errorf("%s: got %v, want %s", marked, mistake, mend)
		}
	}
}

// repeated joins count copies of format, each with its number in place of %d.
func repeated(format, joiner string, count int) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = strings.ReplaceAll(format, "%d", fmt.Sprint(i))
	}
	return strings.Join(parts, joiner)
}

func TestBounds(t *testing.T) {
	for _, c := range []struct {
		most    int
		text    func(n int) string
		problem string
	}{
		{MaxLength, func(n int) string { return `a = "` + strings.Repeat("x", n-6) + `"` }, "longer"},
		{MaxLength, func(n int) string { return `a="` + strings.Repeat("x", n-6) + `"` }, "longer"},
		{MaxName, func(n int) string { return strings.Repeat("x", n) + " any" }, "name is longer"},
		{MaxDepth, func(n int) string { return strings.Repeat("(", n) + "a any" + strings.Repeat(")", n) }, "nested"},
		{MaxDepth, func(n int) string { return strings.Repeat("not ", n-1) + "a not in (1)" }, "nested"},
		{MaxPatterns, func(n int) string { return repeated(`a contains "%d"`, " and ", n) }, "patterns"},
		{MaxWildcard, func(n int) string { return `a like "*` + strings.Repeat("?", n) + `"` }, "characters"},
		{MaxClauses, func(n int) string { return repeated("a%d = 1", " or ", n) }, "alternatives"},
		{6, func(n int) string { return repeated("(a%d = 1 or b%d = 1)", " and ", n) }, "alternatives"},
		{6, func(n int) string { return "not (" + repeated("a%d = 1 and b%d = 1", " or ", n) + ")" }, "alternatives"},
		{MaxExpansion/4 - 1, func(n int) string {
			return "a in (" + repeated("%d", ", ", n) + ") and (b any or c any or d any or e any)"
		}, "values"},
	} {
		most := parsed(t, c.text(c.most))
		check.Equal(t, "read again", parsed(t, most.String()).Key(), most.Key())
		if mistake := refusal(t, c.text(c.most+1)); !strings.Contains(mistake.Problem, c.problem) {
			t.Errorf("%s: got %v", brief(c.text(c.most+1)), mistake)
		}
	}
}

func TestAnErrorIsShortAndSafe(t *testing.T) {
	message := refusal(t, "a = \x1b"+strings.Repeat("x\n", 999)).Error()
	if len(message) > 400 || printable(message) != message {
		t.Errorf("%q", message)
	}
}
