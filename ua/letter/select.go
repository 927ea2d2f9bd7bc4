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
	head := readToBlankLine(in)
	selected, whole := pick(bytes.TrimPrefix(head, []byte(byteOrderMark)), wanted)
	if len(head) > maxBlock+maxFieldName {
		return selected[:whole], "\r\n", src.Explain(nil)
	}
	blank, _ = in.ReadString('\n')
	return selected, blank, src.Explain(nil)
}

// PickFields is [SelectFields] for what that has selected.
func PickFields(selected []byte, wanted func(name string) bool) []byte {
	picked, _ := pick(selected, wanted)
	return picked
}

// pick also returns how much it had picked before the last field began.
func pick(head []byte, wanted func(name string) bool) (picked []byte, whole int) {
	picked = make([]byte, 0, min(len(head), smallBuffer)+len("\r\n"))
	keep := wanted("")
	for line := range bytes.Lines(head) {
		if !isFolded(line) {
			name, _ := fieldName(line)
			keep, whole = wanted(name), len(picked)
		}
		if keep {
			picked = append(picked, line...)
		}
	}
	return picked, whole
}
