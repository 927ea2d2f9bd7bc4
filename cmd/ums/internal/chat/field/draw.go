package field

import (
	"image"
	"strings"

	"example.org/ums/cmd/ums/internal/chat/cells"
)

// row is a stretch of the text that takes one line of the screen.
type row struct {
	start int
	text  string
}

// around wraps the cursor's paragraph and so many more on each side. It returns
// their rows, and the cursor's place among those.
func (f *Field) around(reach int) (rows []row, cursor image.Point) {
	text, at := f.Text(), len(f.before)
	start := at + 1
	for i := 0; i <= reach && start > 0; i++ {
		start = strings.LastIndexByte(text[:start-1], '\n') + 1
	}
	for paragraph := range strings.SplitSeq(text[start:], "\n") {
		if start > at {
			if reach--; reach < 0 {
				break
			}
		}
		for _, part := range f.ruler.Rows(paragraph, max(f.width-1, 1)) { // The cursor needs a cell.
			if start <= at && at <= start+len(part) {
				cursor = image.Pt(f.ruler.Width(cells.Plain.Text(text[start:at])), len(rows))
			}
			rows = append(rows, row{start, part})
			start += len(part)
		}
		start++
	}
	return rows, cursor
}

// Step moves the cursor a row down, or with -1 up. It reports false if there is none.
func (f *Field) Step(by int) bool {
	rows, cursor := f.around(1)
	to := cursor.Y + by
	if to < 0 || to >= len(rows) {
		return false
	}
	f.moveTo(rows[to].start + len(f.ruler.Prefix(rows[to].text, cursor.X)))
	if to+1 < len(rows) && rows[to+1].start == len(f.before) {
		f.moveTo(len(f.before) - f.previous()) // A wrapped row's end is the next one's start.
	}
	return true
}

// Draw returns the rows around the cursor, from one up to height of them, and the
// cursor's place among those.
func (f *Field) Draw(ruler cells.Ruler, width, height int) (lines []cells.Line, cursor image.Point) {
	f.ruler, f.width, height = ruler, width, max(height, 1)
	rows, cursor := f.around(height)
	top := max(cursor.Y-height+1, 0)
	for _, r := range rows[top:min(top+height, len(rows))] {
		lines = append(lines, cells.Plain.Text(r.text))
	}
	return lines, image.Pt(max(min(cursor.X, width-1), 0), cursor.Y-top)
}
