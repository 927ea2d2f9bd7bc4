package sendmail

import (
	"bufio"
	"errors"
	"io"
	"regexp"
)

// separator is the line that starts a message in an mbox (RFC 4155, appendix A).
// It asks for the day, so that text which begins "From here" is kept.
var separator = regexp.MustCompile(`^From \S+ +(Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b.*\n`)

// lines reads a message from a program, whatever the length of its lines.
type lines struct {
	in       *bufio.Reader
	keepDots bool

	begun, midLine bool
	piece          []byte // what is left of the last one read
	err            error  // what follows it
}

// message returns the input without an mbox's separator, and up to a lone dot.
func message(input io.Reader, keepDots bool) io.Reader {
	return &lines{in: bufio.NewReaderSize(input, 64<<10), keepDots: keepDots}
}

func (l *lines) Read(p []byte) (n int, _ error) {
	// It goes on only while that cannot block, as someone may be typing.
	for n < len(p) && (len(l.piece) > 0 || l.err == nil && (n == 0 || l.in.Buffered() > 0)) {
		if len(l.piece) == 0 {
			l.advance()
		}
		copied := copy(p[n:], l.piece)
		l.piece, n = l.piece[copied:], n+copied
	}
	if n > 0 {
		return n, nil
	}
	return 0, l.err
}

func (l *lines) advance() {
	piece, err := l.in.ReadSlice('\n')
	switch {
	case !l.begun && separator.Match(piece):
		piece = nil
	case !l.keepDots && !l.midLine && isLoneDot(piece, err):
		piece, err = nil, io.EOF
	}
	if l.midLine = errors.Is(err, bufio.ErrBufferFull); l.midLine {
		err = nil
	}
	l.begun, l.piece, l.err = true, piece, err
}

func isLoneDot(line []byte, err error) bool {
	return string(line) == ".\n" || string(line) == ".\r\n" || string(line) == "." && errors.Is(err, io.EOF)
}
