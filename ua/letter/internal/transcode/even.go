package transcode

import (
	"bytes"
	"errors"
	"io"
)

// maxEvenLine is the longest line that mail may have (RFC 5322 section 2.1.1).
const maxEvenLine = 1000

var errUneven = errors.New("this file is encoded so oddly that it can be read only from its start")

// EvenBase64 is [FromBase64] in any order, for text with so many line ends whose lines
// are all as long as the first, but for the last. It returns nil if the ends of the text
// or the count show otherwise; a line that turns out to differ fails the reading.
func EvenBase64(text *io.SectionReader, lineEnds int64) (*io.SectionReader, error) {
	start, err := io.ReadAll(io.NewSectionReader(text, 0, maxEvenLine))
	first := start[:bytes.IndexByte(start, '\n')+1]
	e := evenLines{text: text, encoded: int64(len(first)), plain: int64(len(AppendFromBase64(nil, first)))}
	if err != nil || e.plain == 0 || e.plain%3 != 0 {
		return nil, err
	}
	// The last line may be short, or padded, and blank ones may follow.
	e.even = max(text.Size()/e.encoded-2, 0)
	tail, err := io.ReadAll(io.NewSectionReader(text, max(e.even*e.encoded-1, 0), 3*e.encoded+1))
	if err != nil || e.even == 0 || tail[0] != '\n' || e.even+int64(bytes.Count(tail[1:], []byte("\n"))) != lineEnds {
		return nil, err
	}
	e.tail = AppendFromBase64(nil, tail)
	return io.NewSectionReader(e, 0, e.even*e.plain+int64(len(e.tail))), nil
}

type evenLines struct {
	text           *io.SectionReader
	encoded, plain int64 // the sizes of a line
	even           int64 // how many lines have those
	tail           []byte
}

// ReadAt is never asked for what is beyond the end.
func (e evenLines) ReadAt(p []byte, offset int64) (n int, _ error) {
	from, to := offset/e.plain, min((offset+int64(len(p))+e.plain-1)/e.plain, e.even)
	if from < to {
		lines := make([]byte, (to-from)*e.encoded)
		if _, err := e.text.ReadAt(lines, from*e.encoded); err != nil {
			return 0, err
		}
		plain := AppendFromBase64(nil, lines)
		if int64(len(plain)) != (to-from)*e.plain || lines[len(lines)-1] != '\n' {
			return 0, errUneven
		}
		n = copy(p, plain[offset%e.plain:])
	}
	if n < len(p) {
		n += copy(p[n:], e.tail[offset+int64(n)-e.even*e.plain:])
	}
	return n, nil
}
