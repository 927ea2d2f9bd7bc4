package letter

import (
	"bufio"
	"bytes"
	"io"
)

// openMessage splits a whole message, as it was sent or as someone saved it,
// into header and body. Unlike a part, a message must show a familiar field to
// have a header: otherwise the first lines of "Note: buy milk" would vanish.
func openMessage(r io.Reader) (fields, io.Reader) {
	in := bufio.NewReaderSize(withoutBOM(r), smallBuffer)
	start, _ := in.Peek(smallBuffer)
	if endsLinesWithCR(start) {
		in = bufio.NewReaderSize(newFilter(in, toLF), smallBuffer)
		start, _ = in.Peek(smallBuffer)
	}
	blank := len(start) - len(bytes.TrimLeft(start, "\r\n"))
	offset, ok := findFamiliarField(start[blank:])
	if ok {
		_, _ = in.Discard(blank + offset) // past an mbox "From " line, for one
	} else if blank == 0 {
		return fields{}, in
	}
	return readFields(in), in
}

// endsLinesWithCR recognises a file from classic Mac OS by its first bytes.
func endsLinesWithCR(start []byte) bool {
	return !bytes.Contains(start, []byte("\n")) && bytes.Count(start, []byte("\r")) > 1
}
