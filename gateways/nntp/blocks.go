package nntp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
)

// This file has the multi-line blocks of RFC 3977, section 3.1.1.

const terminator = ".\r\n"

// lines writes a reply and its block.
func (l *link) lines(code int, text string, lines []string) error {
	b := l.block(code, text)
	for _, line := range lines {
		b.add(line)
	}
	return b.end(nil)
}

// block is a reply whose lines are written as they are found. It holds back its
// status until the first, so that a failure before then can still be told.
type block struct {
	link  *link
	code  int
	text  string
	begun bool
	err   error
}

func (l *link) block(code int, text string) *block { return &block{link: l, code: code, text: text} }

func (b *block) begin() {
	if !b.begun {
		b.begun, b.err = true, b.link.reply(b.code, "%s", b.text)
	}
}

// add writes a line that has no line end in it, and reports whether to go on.
func (b *block) add(line string) bool {
	if b.begin(); strings.HasPrefix(line, ".") {
		line = "." + line
	}
	b.err = b.link.write(line + "\r\n")
	return b.err == nil
}

// end completes the reply, unless the lines were cut short by a failure.
func (b *block) end(failure error) error {
	switch {
	case failure != nil && b.begun:
		return broken{failure}
	case failure != nil:
		return failure
	}
	b.begin()
	return b.link.write(terminator)
}

// stuffer doubles each dot that starts a line.
type stuffer struct {
	out     *bufio.Writer
	midLine bool
}

func (s *stuffer) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		if !s.midLine && line[0] == '.' {
			_ = s.out.WriteByte('.') // A failure sticks.
		}
		if _, err := s.out.Write(line); err != nil {
			return 0, err
		}
		s.midLine = line[len(line)-1] != '\n'
	}
	return len(p), nil
}

var errTooLong = errors.New("the block is too long")

// unstuffer reads a block up to its terminator. A failure sticks.
type unstuffer struct {
	in *bufio.Reader
	// room is how many more bytes the block may have.
	room int64
	// bareLF lets a terminator do without its CRs. Otherwise only CRLF "." CRLF is
	// one, so that no text with other line ends can pass for commands.
	bareLF bool

	// tail is the last two bytes that were read, once it has begun.
	begun bool
	tail  [2]byte
	rest  []byte
	err   error
}

func (u *unstuffer) Read(p []byte) (int, error) {
	for len(u.rest) == 0 {
		if u.err != nil {
			return 0, u.err
		}
		u.rest, u.err = u.piece()
	}
	n := copy(p, u.rest)
	u.rest = u.rest[n:]
	return n, nil
}

// piece returns the next line, or as much of it as the buffer holds.
func (u *unstuffer) piece() ([]byte, error) {
	piece, err := u.in.ReadSlice('\n')
	if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
		return nil, broken{err}
	}
	if !u.begun {
		u.begun, u.tail = true, [2]byte{'\r', '\n'}
	}
	starts, proper := u.tail[1] == '\n', u.tail == [2]byte{'\r', '\n'}
	for _, b := range piece[max(len(piece)-2, 0):] {
		u.tail = [2]byte{u.tail[1], b}
	}
	switch dot := string(piece) == terminator || string(piece) == ".\n"; {
	case proper && string(piece) == terminator, starts && dot && u.bareLF:
		return nil, io.EOF
	case starts && !dot:
		piece = bytes.TrimPrefix(piece, []byte("."))
	}
	if u.room -= int64(len(piece)); u.room < 0 {
		return nil, errTooLong
	}
	return piece, nil
}
