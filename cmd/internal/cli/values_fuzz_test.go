package cli

import "testing"

// A size or a time that is accepted is above zero, and a time is spelled as itself.
func FuzzValues(f *testing.F) {
	for _, seed := range []string{"1.5 GiB", "1,5 GB", "99 EiB", "30d", "9999y", "1h0.5s", "-1s"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var size Size
		if size.Set(text) == nil && size <= 0 {
			t.Errorf("the size is %d", size)
		}
		var length, again Duration
		if length.Set(text) == nil && (length <= 0 || again.Set(length.String()) != nil || again != length) {
			t.Errorf("%s came back as %s", &length, &again)
		}
	})
}
