package link

import (
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
)

// Whatever is offered, the choice is a refusal, or a version that both ends have.
func FuzzChoose(f *testing.F) {
	for _, seed := range []string{"ums/3 ums/9 h2", "ums/03 ums/+3 3", "ums/0 ums/65539", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		offer := strings.Fields(text)
		chosen := Versions{2, 4}.Choose(offer)
		v, err := Agreed(chosen)
		check.Equal(t, chosen+" will do", Mismatch(err) || v >= 2 && v <= 4 && slices.Contains(offer, chosen), true)
	})
}
