package letter

import (
	"bufio"
	"bytes"
	"io"

	"example.org/ums/ua/internal/latch"
)

// SelectFields returns those fields of a header that are wanted, as they stand,
// and its empty line if it has one. Names are asked about in lower case,
// and a line that is no field has the name "". Of a header longer than 1 MiB,
// only the fields that end within it are looked at.
func SelectFields(header io.Reader, wanted func(name string) bool) (selected []byte, blank string, err error) {
	src := latch.New(header)
	in := bufio.NewReaderSize(src, smallBuffer)
	whole := 0 // how much of selected is known to be whole fields
	keep := wanted("")
	head := readToBlankLine(in)
	for line := range bytes.Lines(bytes.TrimPrefix(head, []byte(byteOrderMark))) {
		if !isFolded(line) {
			name, _ := fieldName(line)
			keep, whole = wanted(name), len(selected)
		}
		if keep {
			selected = append(selected, line...)
		}
	}
	if len(head) > maxBlock+maxFieldName {
		return selected[:whole], "\r\n", src.Explain(nil)
	}
	blank, _ = in.ReadString('\n')
	return selected, blank, src.Explain(nil)
}
