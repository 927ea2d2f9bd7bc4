package mail

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// stranger writes from the internet.
const stranger = "sam@b.example"

// compose returns a mail as a client would write it. No two have one subject.
func compose(from, to, subject, body string) string {
	id := base64.RawURLEncoding.EncodeToString([]byte(subject))
	return fmt.Sprintf("From: %s\r\nTo: %s\r\nSubject: %s\r\nDate: Mon, 11 Mar 2024 09:11:00 +0000\r\nMessage-ID: <%s@client.example>\r\n\r\n%s\r\n",
		from, to, subject, id, body)
}

// filler returns lines of text, of about a size in all.
func filler(word string, size int) string {
	line := strings.Repeat(word+" ", 3) + "end\r\n"
	return strings.Repeat(line, size/len(line))
}

// wantSame compares two lists, in any order.
func wantSame(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

var traceFields = regexp.MustCompile(`\A((Delivered-To|Return-Path|Received|Authentication-Results|X-UMS-Signer|X-UMS-ID): .*\r\n([ \t].*\r\n)*)*\z`)

// wantServed requires a mail to be as it was sent, but for trace fields in front.
func wantServed(t *testing.T, got, sent string) {
	t.Helper()
	trace, ok := strings.CutSuffix(got, sent)
	if !ok {
		t.Errorf("got\n%.2000q\nwant it to end with\n%.2000q", got, sent)
		return
	}
	if !traceFields.MatchString(trace) {
		t.Errorf("this was put in front of the mail:\n%s", trace)
	}
}
