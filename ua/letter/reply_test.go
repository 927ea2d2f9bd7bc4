package letter

import (
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestAnswerSubjects(t *testing.T) {
	for subject, want := range map[string][2]string{
		"Plans":                {"Re: Plans", "Fwd: Plans"},
		"RE: re[2]:AW : Plans": {"Re: Plans", "Fwd: RE: re[2]:AW : Plans"},
		"FW: Fwd: Plans":       {"Re: FW: Fwd: Plans", "Fwd: Plans"},
		"Rent: due":            {"Re: Rent: due", "Fwd: Rent: due"},
		"":                     {"Re:", "Fwd:"},
	} {
		original := Header{Subject: subject}
		if got := [2]string{Reply(original).Subject, Forward(original).Subject}; got != want {
			t.Errorf("%q gave %q, want %q", subject, got, want)
		}
	}
}

func TestReferences(t *testing.T) {
	if got := Reply(Header{MessageID: "b", InReplyTo: "a"}); got.InReplyTo != "b" || !slices.Equal(got.References, []string{"a", "b"}) {
		t.Errorf("got %+v", got)
	}
	var h Header
	for i := range 100 {
		h.MessageID = strconv.Itoa(i)
		h = Reply(h)
	}
	if got := h.References; len(got) != maxReferences || got[0] != "0" || got[1] != "81" || got[len(got)-1] != "99" {
		t.Errorf("a long thread gave %q", got)
	}
}

func TestQuote(t *testing.T) {
	long := strings.Repeat("x", 2*largeBuffer)
	for text, want := range map[string]string{
		"":           "",
		"a\n\n> b\n": "> a\n> \n> > b\n",
		long + "\nb": "> " + long + "\n> b",
	} {
		if got, err := io.ReadAll(Quote(strings.NewReader(text))); err != nil || string(got) != want {
			t.Errorf("%.20q gave %.20q, %v", text, got, err)
		}
	}
}
