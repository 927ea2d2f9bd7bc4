package nntp

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
)

// Any text, sent in pieces of any size, comes back as it was, and ends where it should.
func FuzzBlock(f *testing.F) {
	for _, seed := range []string{"", ".", ".\r\n..\n.\r", "a\n.\nQUIT\r\n", "fifteen letters\r\n.\r\n", "sixteen letters..\r\n"} {
		f.Add(seed, uint8(1))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		lines := check.Must(io.ReadAll(letter.StrictCRLF(strings.NewReader(text))))(t)
		var sent bytes.Buffer
		out := stuffer{out: bufio.NewWriter(&sent)}
		for piece := range slices.Chunk(lines, int(size)+1) {
			check.Must(out.Write(piece))(t)
		}
		check.OK(t, out.out.Flush())
		in := bufio.NewReaderSize(strings.NewReader(sent.String()+terminator+"QUIT"), 16)
		check.Equal(t, "the block", string(check.Must(io.ReadAll(&unstuffer{in: in, room: int64(len(lines))}))(t)), string(lines))
		check.Equal(t, "what follows", string(check.Must(io.ReadAll(in))(t)), "QUIT")

		// What a client sends unstuffed stays within its room too.
		got, _ := io.ReadAll(&unstuffer{in: bufio.NewReaderSize(strings.NewReader(text), 16), room: int64(size), bareLF: size%2 == 0})
		check.Equal(t, "it is too long", len(got) > int(size), false)
	})
}

func FuzzArguments(f *testing.F) {
	for _, seed := range []string{"1-", "9999999999999999-0", "*,!ums.?*", "a[", "270101", "\x1b[2J\r\n\u202e\xff", strings.Repeat("*a", 500) + "b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if r, err := parseRange(text); err == nil && max(r.From, r.To) > ua.MaxArticleNumber+1 {
			t.Errorf("the range is %v", r)
		}
		if w, err := parseWildmat(text + ",!*"); err == nil && w.matches("ums.ops") {
			t.Error("the last pattern did not decide")
		}
		if w, err := parseWildmat(text); err == nil {
			w.matches(strings.Repeat("a", 1500))
		}
		now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
		if at, err := parseTime([]string{text, "000000"}, now); err == nil && len(text) == 6 && (at.Year() > 2027 || at.Year() < 1928) {
			t.Errorf("the year is %d", at.Year())
		}
		if line := oneLine(text); strings.ContainsAny(line, "\x00\t\r\n\x1b\u0085\u202e") {
			t.Errorf("the line is %q", line)
		}
	})
}
