package cli

import (
	"testing"
	"time"
)

func TestSize(t *testing.T) {
	for text, want := range map[string]Size{"10 GiB": 10 << 30, "500mb": 500e6, " 1.5\u00a0GiB ": 3 << 29, "2M": 2e6, "10 B": 10, "4096": 4096} {
		var got Size
		if err := got.Set(text); err != nil || got != want {
			t.Errorf("%q is %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "0 GiB", "-1 GiB", "10", "1.5", "1,5 GiB", "ten", "5 parsecs", "9 EiB"} {
		var got Size
		if got.Set(text) == nil {
			t.Errorf("%q was taken as %d", text, got)
		}
	}
}

func TestDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{"90s": 90 * time.Second, "1h30m": 90 * time.Minute, "30d": 30 * day, "2w": 14 * day, "1y": 365 * day} {
		var got, again Duration
		if err := got.Set(text); err != nil || got != Duration(want) {
			t.Errorf("%q is %v, %v; want %v", text, &got, err, want)
		}
		if err := again.Set(got.String()); err != nil || again != got {
			t.Errorf("%q is spelt %q, which reads as %v, %v", text, &got, &again, err)
		}
	}
	for _, text := range []string{"", "30", "0d", "-1h", "1.5d", "9999y", "soon"} {
		var got Duration
		if got.Set(text) == nil {
			t.Errorf("%q was taken as %v", text, &got)
		}
	}
}
