package letter

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"

	"example.org/ums/ua/letter/internal/transcode"
)

// maxReferences bounds the References of an answer, however long the thread.
const maxReferences = 20

// The prefixes that mail programs put before a subject, in common languages.
var (
	replyPrefixes   = regexp.MustCompile(`(?i)^(\s*(re|aw|sv|antw)(\[\d+\])?\s*:)+`)
	forwardPrefixes = regexp.MustCompile(`(?i)^(\s*(fwd?|wg)\s*:)+`)
)

// Reply returns the subject and thread of an answer to original. The subject
// has one "Re: ". Addresses, date and message ID are left to the caller.
func Reply(original Header) Header { return follow(original, "Re: ", replyPrefixes) }

// Forward is like [Reply], for passing original on, with one "Fwd: ".
func Forward(original Header) Header { return follow(original, "Fwd: ", forwardPrefixes) }

// IsAnswer reports whether the thread or the subject shows an answer. A forward is
// none, though many clients name its original as its parent.
func (h Header) IsAnswer() bool {
	subject := strings.TrimLeft(h.Subject, "[ ")
	return !forwardPrefixes.MatchString(subject) && (h.Parent() != "" || replyPrefixes.MatchString(subject))
}

// follow places a message after original in its thread (RFC 5322 section 3.6.4).
func follow(original Header, prefix string, earlier *regexp.Regexp) Header {
	references := slices.Clone(original.References)
	if len(references) == 0 && original.InReplyTo != "" {
		references = append(references, original.InReplyTo)
	}
	if original.MessageID != "" {
		references = append(references, original.MessageID)
	}
	if excess := len(references) - maxReferences; excess > 0 {
		// The first names the thread (RFC 5537 section 3.4.4).
		references = slices.Delete(references, 1, 1+excess)
	}
	subject := strings.TrimSpace(earlier.ReplaceAllString(original.Subject, ""))
	return Header{
		Subject:    strings.TrimSpace(prefix + subject),
		InReplyTo:  original.MessageID,
		References: references,
	}
}

// Quote returns text with "> " before each line.
func Quote(text io.Reader) io.Reader {
	atLineStart := true
	return transcode.Filter(text, func(dst, src []byte, _ bool) ([]byte, int) {
		for line := range bytes.Lines(src) {
			if atLineStart {
				dst = append(dst, "> "...)
			}
			dst = append(dst, line...)
			atLineStart = line[len(line)-1] == '\n'
		}
		return dst, len(src)
	})
}
