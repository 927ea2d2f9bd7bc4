package sending

import (
	"strings"
	"testing"
	"testing/synctest"

	"example.org/ums/internal/check"
)

func TestOnlyAFewLongLinesAreReadAhead(t *testing.T) {
	for size, want := range map[int]int{400: batchLines, maxLine / 4: 8, maxLine: 2} {
		synctest.Test(t, func(t *testing.T) {
			const count = 2 * batchLines
			lines, line := newBacklog(), strings.Repeat("a", size)
			go func() {
				defer close(lines.waiting)
				for range count {
					lines.put(line)
				}
			}()
			synctest.Wait()
			check.Equal(t, "lines read ahead", len(lines.waiting), want)
			taken := 0
			for _, ok := lines.take(); ok; _, ok = lines.take() {
				taken++
			}
			check.Equal(t, "lines taken", taken, count)
		})
	}
}
