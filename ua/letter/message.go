package letter

import (
	"bufio"
	"bytes"
	"io"

	"example.org/ums/ua/letter/internal/transcode"
)

// openMessage splits a whole message, as it was sent or as someone saved it,
// into header and body. Unlike a part, a message must show a familiar field to
// have a header: otherwise the first lines of "Note: buy milk" would vanish.
func openMessage(r io.Reader) (fields, io.Reader) {
	in, ok := findHeader(r)
	if !ok {
		return fields{}, in
	}
	return readFields(in), in
}

// findHeader moves to the header of a message, and reports whether it has one.
func findHeader(r io.Reader) (*bufio.Reader, bool) {
	in := bufio.NewReaderSize(transcode.WithoutBOM(r), smallBuffer)
	start, _ := in.Peek(smallBuffer)
	if endsLinesWithCR(start) {
		in = bufio.NewReaderSize(transcode.LF(in), smallBuffer)
		start, _ = in.Peek(smallBuffer)
	}
	blank := len(start) - len(bytes.TrimLeft(start, "\r\n"))
	offset, ok := findFamiliarField(start[blank:])
	if ok {
		_, _ = in.Discard(blank + offset) // past an mbox "From " line, for one
	}
	return in, ok || blank > 0
}

// endsLinesWithCR recognises a file from classic Mac OS by its first bytes.
func endsLinesWithCR(start []byte) bool {
	return !bytes.Contains(start, []byte("\n")) && bytes.Count(start, []byte("\r")) > 1
}
