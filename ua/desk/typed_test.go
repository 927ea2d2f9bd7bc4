package desk

import (
	"strings"
	"testing"

	"example.org/ums/internal/check"
)

func TestRecipientsAsPeopleTypeThem(t *testing.T) {
	isTarget := func(name string) bool { return name == "garden" || name == "Book club" }
	const two = "al@x.example|bo@y.example"
	for list, want := range map[string]string{
		"":                                      "",
		" , ;":                                  "",
		"al@x.example,bo@y.example,":            two,
		"al@x.example; bo@y.example;":           two,
		"al@x.example bo@y.example":             two,
		"al@x.example\tbo@y.example\r\n":        two,
		"al@x.example\r\nbo@y.example":          two,
		"al@x.example，bo@y.example":             two,
		"\u200bal@x.example\u00a0bo@y.example.": two,
		"Smith, Al <al@x.example>; Ng, Bo <bo@y.example>":         two,
		"Smith, Al <al@x.example>, Ng, Bo <bo@y.example>":         two,
		`"Smith, Al" <al@x.example> "b@c.example" <bo@y.example>`: two,
		"Al (at work, mostly) <al@x.example>bo@y.example (Bo)":    two,
		"mailto:al@x.example?subject=hi <MAILTO:bo@y.example>":    two,
		`'al@x.example', "bo@y.example"`:                          two,
		"al@x.example <al@x.example>, AL@x.example, bo@y.example": two,
		"garden, Al <al@x.example>, Book club":                    "garden|al@x.example|Book club",
		"garden al@x.example":                                     "garden|al@x.example",
		"gardn, al@x.example, <bo@y.example>":                     "gardn|" + two,
		"gardn, <al@x.example>":                                   "gardn|al@x.example",
		"one, Smith, Al <al@x.example>":                           "one|al@x.example",
		`"a b"@x.example, o'neil@x.example`:                       `"a b"@x.example|o'neil@x.example`,
		"Al <al@x.example":                                        "Al <|al@x.example",
		Listed(`tea, "cake"`, "notes (old)", "al@x.example"):      `tea, "cake"|notes (old)|al@x.example`,
	} {
		check.Equal(t, list, strings.Join(splitTyped(list, isTarget), "|"), want)
	}
}
