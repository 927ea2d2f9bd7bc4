package field

import (
	"image"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"example.org/ums/cmd/ums/internal/chat/cells"
	"example.org/ums/internal/check"
)

func TestKeysEditWholeCharacters(t *testing.T) {
	var (
		left, back, del = tea.Key{Code: tea.KeyLeft}, tea.Key{Code: tea.KeyBackspace}, tea.Key{Code: tea.KeyDelete}
		control         = func(letter rune) tea.Key { return tea.Key{Code: letter, Mod: tea.ModCtrl} }
	)
	for _, c := range []struct {
		start string
		keys  []tea.Key
		want  string
	}{
		{"ae\u0301", []tea.Key{back}, "a|"},
		{"a👨‍👩‍👧b", []tea.Key{left, left, del}, "a|b"},
		{"🇳🇱🇧🇪", []tea.Key{back}, "🇳🇱|"},
		{"one two ", []tea.Key{control('w')}, "one |"},
		{"a\nb\tc", []tea.Key{control('a'), {Code: 'x', Text: "x"}}, "a\nx|b\tc"},
		{"a\nbc", []tea.Key{left, control('u'), control('u')}, "a|c"},
		{"", []tea.Key{left, back, del, control('k'), control('u')}, "|"},
	} {
		f := Field{Multiline: true}
		f.Set(c.start)
		for _, key := range c.keys {
			check.OK(t, f.Press(tea.KeyPressMsg(key)))
		}
		check.Equal(t, c.start, f.before+"|"+f.after, c.want)
	}
}

func TestTheCursorMovesByRowsAndStaysInSight(t *testing.T) {
	f := Field{Multiline: true}
	f.Set("ab\n日本語日本\nwxyz!")
	for _, want := range []image.Point{{5, 1}, {4, 1}, {4, 1}, {2, 0}} {
		_, cursor := f.Draw(cells.Ruler{}, 7, 2)
		check.Equal(t, "the cursor", cursor, want)
		check.Equal(t, "there is a row above", f.Step(-1), want.Y > 0)
	}
}

func TestWhatAFieldTakes(t *testing.T) {
	var f Field
	check.OK(t, f.Insert("a\r\nb\xff"))
	check.Is(t, "too much", f.Insert(strings.Repeat("x", MaxBytes)), ErrFull)
	check.Equal(t, "the text", f.Text(), "a b\ufffd")
}
