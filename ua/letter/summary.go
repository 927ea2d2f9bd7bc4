package letter

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"unicode"

	"example.org/ums/ua/internal/latch"
)

// previewLength is the most characters that a preview has.
const previewLength = 200

// Summary is what a listing shows of a message.
type Summary struct {
	Header
	// Preview is the first 200 characters of the text, without white space
	// around them.
	Preview string
}

// Summarise reads the header of a message and the start of its text. It stops
// once it has them, and after 2 MiB in any case. So r may hold only the first
// bytes of a message; but an error from r other than io.EOF is returned.
func Summarise(r io.Reader) (Summary, error) {
	var (
		header Header
		text   preview
	)
	src := latch.New(io.LimitReader(r, maxSummarised))
	err := visit(src, Visitor{
		Header: func(h Header) error { header = h; return nil },
		Text:   text.add,
	})
	if errors.Is(err, errPreviewFull) {
		err = nil
	}
	if err := src.Explain(err); err != nil {
		return Summary{}, err
	}
	// The first bytes of a message may end inside a character.
	whole := strings.TrimSuffix(string(text), string(unicode.ReplacementChar))
	return Summary{Header: header, Preview: strings.TrimSpace(whole)}, nil
}

var errPreviewFull = errors.New("the preview is full")

// preview gathers the first characters of a text that comes in pieces.
type preview []rune

func (p *preview) add(text io.Reader) error {
	if n := len(*p); n > 0 && (*p)[n-1] != '\n' {
		*p = append(*p, '\n')
	}
	for in := bufio.NewReader(text); len(*p) < previewLength; {
		r, _, err := in.ReadRune()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if len(*p) > 0 || !unicode.IsSpace(r) {
			*p = append(*p, r)
		}
	}
	return errPreviewFull
}
