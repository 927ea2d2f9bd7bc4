package keys

import (
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

//go:embed words.txt
var wordList string

// words spells each byte value. The list is sorted, and is part of the format.
var words = strings.Fields(wordList)

// PhraseWords is the length of a recovery phrase. Its last two words are a
// checksum of the others.
const PhraseWords = 24

// Phrase is the 176 random bits behind a recovery phrase.
type Phrase [PhraseWords - 2]byte

// NewPhrase returns a fresh phrase.
func NewPhrase() Phrase {
	var phrase Phrase
	rand.Read(phrase[:])
	return phrase
}

// ParsePhrase reads a phrase as people write one down: in any letter case, with
// any numbering or punctuation between the words.
func ParsePhrase(text string) (Phrase, error) {
	typed := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
	if len(typed) != PhraseWords {
		return Phrase{}, fmt.Errorf("a recovery phrase has %d words and this has %d; give the words alone, all of them", PhraseWords, len(typed))
	}
	data := make([]byte, PhraseWords)
	for i, word := range typed {
		value, found := slices.BinarySearch(words, word)
		if !found {
			return Phrase{}, fmt.Errorf("word %d of the recovery phrase, %.20q, is not one that phrases use; check its spelling", i+1, word)
		}
		data[i] = byte(value)
	}
	phrase := Phrase(data)
	if !slices.Equal(phrase.withChecksum(), data) {
		return Phrase{}, errors.New("the recovery phrase has a wrong word, or words out of order; compare it with your copy")
	}
	return phrase, nil
}

// Words spells the phrase, with a space between words.
func (p Phrase) Words() string {
	spelled := make([]string, 0, PhraseWords)
	for _, value := range p.withChecksum() {
		spelled = append(spelled, words[value])
	}
	return strings.Join(spelled, " ")
}

// String keeps the phrase out of logs and error messages.
func (Phrase) String() string { return "(recovery phrase)" }

// Secret returns the secret that the phrase stands for.
func (p Phrase) Secret() Secret { return Secret(Sum("phrase", p[:])) }

func (p Phrase) withChecksum() []byte {
	sum := Sum("phrase checksum", p[:])
	return slices.Concat(p[:], sum[:PhraseWords-len(p)])
}
