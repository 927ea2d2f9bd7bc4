package letter

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"strings"

	"example.org/ums/ua/letter/internal/syntax"
	"example.org/ums/ua/letter/internal/transcode"
)

const (
	// maxBoundary is far above the 70 characters of RFC 2046 section 5.1.1.
	maxBoundary = 1000
	// maxPadding bounds the white space that may follow a boundary.
	maxPadding = 256
)

// boundaryIn returns the boundary of a multipart, or "" if none can be used.
func boundaryIn(p syntax.Params) string {
	boundary := strings.TrimRight(cmp.Or(p["boundary"], p.Text("boundary")), " ")
	if len(boundary) > maxBoundary {
		return ""
	}
	return boundary
}

// defaultTypeIn returns the type of a part that names none (RFC 2046 section 5.1.5).
func defaultTypeIn(multipartType string) string {
	if multipartType == "multipart/digest" {
		return typeMessage
	}
	return typePlain
}

// splitter cuts a multipart body (RFC 2046 section 5.1.1) at its delimiters.
// Read gives the preamble, and after each call of next the bytes of one part,
// header included. Unlike mime/multipart it leaves headers to the caller, takes
// either line end anywhere, and needs no closing delimiter.
type splitter struct {
	in      *bufio.Reader
	marker  []byte // LF, two dashes and the boundary
	content int    // how many buffered bytes are known to be the part's
	fresh   bool   // nothing of the part has been read
	more    bool   // the part has ended, and another follows
	err     error  // why the part has ended
}

func newSplitter(body io.Reader, boundary string) *splitter {
	return &splitter{in: bufio.NewReaderSize(body, 4*smallBuffer), marker: []byte("\n--" + boundary), fresh: true}
}

// next moves to the next part, and reports whether there is one.
func (s *splitter) next() bool {
	if _, err := io.Copy(io.Discard, s); err != nil || !s.more {
		return false
	}
	s.fresh, s.more, s.err = true, false, nil
	return true
}

func (s *splitter) Read(p []byte) (int, error) {
	for s.content == 0 {
		if s.err != nil {
			return 0, s.err
		}
		s.scan()
	}
	n, err := s.in.Read(p[:min(len(p), s.content)])
	s.content -= n
	return n, err
}

// scan either ends the part or finds more of its content.
func (s *splitter) scan() {
	window, err := s.in.Peek(len("\r") + len(s.marker) + len("--") + maxPadding + len("\r\n"))
	length, closing := s.delimiter(window, err != nil)
	s.fresh = false
	switch {
	case length > 0:
		_, _ = s.in.Discard(length)
		s.more, s.err = !closing, io.EOF
	case len(window) == 0:
		s.err = err
	default:
		window, _ = s.in.Peek(s.in.Buffered())
		s.content = s.contentLength(window, err != nil)
	}
}

// delimiter returns the length of the delimiter line that window starts with,
// or zero. The line end before it is its own, not the part's.
func (s *splitter) delimiter(window []byte, atEnd bool) (length int, closing bool) {
	rest, ok := bytes.CutPrefix(bytes.TrimPrefix(window, []byte("\r")), s.marker)
	if !ok && s.fresh {
		rest, ok = bytes.CutPrefix(window, s.marker[1:])
	}
	if !ok {
		return 0, false
	}
	rest, closing = bytes.CutPrefix(rest, []byte("--"))
	rest, ok = bytes.CutPrefix(bytes.TrimLeft(rest, " \t\r"), []byte("\n"))
	if ok || atEnd && len(rest) == 0 {
		return len(window) - len(rest), closing
	}
	return 0, false
}

// contentLength says how much of a window that does not start with a delimiter
// comes before anything that might be one.
func (s *splitter) contentLength(window []byte, atEnd bool) int {
	if i := bytes.Index(window[1:], s.marker); i >= 0 {
		return max(len(transcode.TrimLineEnd(window[:i+2])), 1)
	}
	if atEnd {
		return len(window)
	}
	return len(window) - len(s.marker)
}
