package letter

import (
	"bufio"
	"bytes"
	"io"
)

// SelectFields returns those fields of a header that are wanted, as they stand,
// and then its empty line if it has one. Names are asked about in lower case,
// and a line that is no field has the name "". Of a header longer than 1 MiB,
// only the fields that end within it are looked at.
func SelectFields(header io.Reader, wanted func(name string) bool) ([]byte, error) {
	src := &source{reader: header}
	in := bufio.NewReaderSize(src, smallBuffer)
	var (
		selected []byte
		whole    int // how much of selected is known to be whole fields
		keep     = wanted("")
	)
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
	blank := []byte("\r\n")
	if len(head) > maxBlock+maxFieldName {
		selected = selected[:whole]
	} else {
		blank, _ = in.ReadSlice('\n')
	}
	return append(selected, blank...), src.explain(nil)
}
