package keys_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	ft "example.org/ums/internal/formattest"
	"example.org/ums/keys"
)

var phrase = keys.Phrase{0, 1, 2, 3, 50, 100, 150, 200, 255}

func TestEveryByteHasItsWord(t *testing.T) {
	words := strings.Fields(string(check.Sure(os.ReadFile("words.txt"))))
	check.Equal(t, "words", len(words), 256)
	check.Equal(t, "sorted", slices.IsSorted(words), true)
	for value, word := range words {
		p := keys.Phrase{byte(value)}
		check.Equal(t, "first word", strings.Fields(p.Words())[0], word)
		check.Equal(t, word, check.Sure(keys.ParsePhrase(p.Words())) == p, true)
	}
	ft.Run(t, "words.txt", func(v ft.Vector) {
		sum := keys.Sum("words", []byte(strings.Join(words, " ")))
		v.WantBytes("hash", sum[:])
	})
}

func TestPhrasesAsPeopleWriteThem(t *testing.T) {
	var numbered strings.Builder
	for i, word := range strings.Fields(phrase.Words()) {
		fmt.Fprintf(&numbered, "%2d. %s\r\n", i+1, word)
	}
	for _, text := range []string{
		numbered.String(),
		strings.ToUpper(phrase.Words()),
		strings.ReplaceAll(phrase.Words(), " ", ",\u00a0"),
		"\ufeff“" + strings.ReplaceAll(phrase.Words(), " ", "-") + "”",
	} {
		if got, err := keys.ParsePhrase(text); err != nil || got != phrase {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestAMistakeInAPhraseIsExplained(t *testing.T) {
	for text, hint := range map[string]string{
		"":                          "this has 0",
		"phrase: " + phrase.Words(): "this has 25",
		strings.Replace(phrase.Words(), "amber", "ambre", 1):             `word 3 of the recovery phrase, "ambre"`,
		strings.Replace(phrase.Words(), "amber", "zebra", 1):             "a wrong word",
		strings.Replace(phrase.Words(), "actor amber", "amber actor", 1): "out of order",
	} {
		if _, err := keys.ParsePhrase(text); err == nil || !strings.Contains(err.Error(), hint) {
			t.Errorf("%q: got %v, want %q", text, err, hint)
		}
	}
}

func FuzzPhrase(f *testing.F) {
	ft.FuzzText(f, keys.ParsePhrase, keys.Phrase.Words, false, phrase.Words())
}
