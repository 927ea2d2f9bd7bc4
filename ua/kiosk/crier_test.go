package kiosk

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
)

func TestTheGistOfALongPostHasItsLastWords(t *testing.T) {
	check.Equal(t, "a short text", gist("to be or not to be"), "to be or not to be")
	long := gist(strings.Repeat("the same old thème ", 10_000) + "quince")
	check.Equal(t, "the start is as it was", strings.HasPrefix(long, "the same old thème the same"), true)
	check.Equal(t, "the last word is there", strings.HasSuffix(long, " quince"), true)

	var varied strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&varied, "é%d\xff ", i)
	}
	for _, text := range []string{varied.String(), "x" + strings.Repeat("é", 100_000)} {
		kept := gist(text)
		check.Equal(t, "it fits", kept != "" && len(kept) <= wire.MaxAnnouncedText && utf8.ValidString(kept), true)
	}
}
