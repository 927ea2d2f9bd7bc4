package mbox

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"iter"
	"time"
)

const (
	bufferSize = 64 << 10
	// lookAhead holds a From line and the start of the next.
	lookAhead = 1 << 10
)

// Entry is one message of a file.
type Entry struct {
	// Flags are spelled as in IMAP.
	Flags    []string
	Received time.Time
	// Labels are those of Gmail, if the file is from there.
	Labels []string
	// Key is the one that a [Writer] was given.
	Key string
	// Void is set on what is no mail: a message that Thunderbird has deleted, or
	// the one in which an IMAP server keeps its notes.
	Void bool
	// Start and End are offsets that take in the From line and the last empty line.
	Start, End int64

	file        io.ReaderAt
	first, last int64 // the bounds of the message
	quoted      bool
}

// Size is that of the message, with any quoting.
func (e Entry) Size() int64 { return e.last - e.first }

// Open reads the message.
func (e Entry) Open() io.Reader {
	stored := io.NewSectionReader(e.file, e.first, e.Size())
	if !e.quoted {
		return stored
	}
	return unquote(stored)
}

// Scan yields the entries of a file of which [Starts] holds. An error ends them.
func Scan(file io.ReaderAt, size int64) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		s := &scanner{file: file, size: size, in: bufio.NewReaderSize(io.NewSectionReader(file, 0, size), bufferSize)}
		s.skip(int64(lead(s.peek())))
		for first := true; s.offset < size; first = false {
			entry := s.entry(first)
			if !yield(entry, s.err) || s.err != nil {
				return
			}
		}
	}
}

// scanner moves through a file by lines. After an error it is at the end.
type scanner struct {
	file         io.ReaderAt
	size, offset int64
	in           *bufio.Reader
	err          error
}

func (s *scanner) fail(err error) {
	if errors.Is(err, io.EOF) && s.offset < s.size {
		err = errors.New("the file became shorter while it was being read")
	}
	if err != nil && !errors.Is(err, io.EOF) {
		s.err, s.offset = cmp.Or(s.err, err), s.size
	}
}

func (s *scanner) peek() []byte {
	ahead, err := s.in.Peek(lookAhead)
	if !errors.Is(err, io.EOF) {
		s.fail(err)
	}
	return ahead
}

func (s *scanner) skip(length int64) {
	n, err := s.in.Discard(int(length))
	s.offset += int64(n)
	s.fail(err)
}

// line passes a line, and returns it until the next call. Of one that is longer
// than the buffer, it returns a part.
func (s *scanner) line() []byte {
	line, err := s.in.ReadSlice('\n')
	if s.offset += int64(len(line)); errors.Is(err, bufio.ErrBufferFull) {
		line = bytes.Clone(line)
	}
	for errors.Is(err, bufio.ErrBufferFull) {
		var rest []byte
		rest, err = s.in.ReadSlice('\n')
		s.offset += int64(len(rest))
	}
	s.fail(err)
	return line
}

func (s *scanner) entry(first bool) Entry {
	e := Entry{Start: s.offset, file: s.file, quoted: true}
	e.Received = dateOf(s.line())
	e.first = s.offset
	h := header{length: -1}
	var blank int // the length of the line before, if that was empty
	for inHeader := true; s.offset < s.size && !separates(s.peek(), blank > 0); {
		line := s.line()
		if blank = 0; isBlank(line) {
			blank = len(line)
		}
		switch {
		case !inHeader:
		case blank == 0:
			if h.add(line); h.own != nil && h.own.end == 0 {
				h.own.end = s.offset
			}
		default:
			inHeader = false
			if gap, ok := s.measured(h); ok {
				// Programs that give the length need not quote, and do not.
				s.skip(h.length + int64(gap))
				e.quoted, e.last, e.End = false, s.offset-int64(gap), s.offset
				return h.describe(e, first)
			}
		}
	}
	e.last, e.End = s.offset-int64(blank), s.offset
	return h.describe(e, first)
}

// measured reports whether the body that starts here has the length that its
// header gives, and how long the empty line after it is. Many a Content-Length
// came with the message, and is wrong.
func (s *scanner) measured(h header) (gap int, ok bool) {
	if h.own != nil || h.length < 0 || h.length > s.size-s.offset {
		return 0, false
	}
	var buffer [lookAhead]byte
	n, err := s.file.ReadAt(buffer[:min(lookAhead, s.size-s.offset-h.length)], s.offset+h.length)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, false
	}
	after := buffer[:n]
	if line := after[:bytes.IndexByte(after, '\n')+1]; isBlank(line) {
		gap = len(line)
	}
	return gap, gap == n || gap > 0 && separates(after[gap:], true)
}
