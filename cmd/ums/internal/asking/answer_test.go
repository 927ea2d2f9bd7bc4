package asking

import (
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/tism/filter"
	"example.org/ums/ua"
)

func TestAFileThatIsNotWhatItsAttributesSayIsShown(t *testing.T) {
	attrs := filter.Attrs{"name": filter.String("minutes.pdf"), "size": filter.Int(12)}
	for file, want := range map[ua.OfferedFile]string{
		{Name: "minutes.pdf", Size: 12}:       "[file]",
		{Name: "Makefile", Size: 12}:          `[file "Makefile", 12 B]`,
		{Name: "minutes.pdf", Size: 60 << 30}: `[file "minutes.pdf", 60 GiB]`,
	} {
		check.Equal(t, "the mark", fileMark(ua.Record{Attrs: attrs, File: &file}), want)
	}
}
