package letter

import (
	"regexp"
	"strings"
	"time"

	"example.org/ums/ua/letter/internal/syntax"
)

// Header is what a message says about itself. None of it is authenticated.
type Header struct {
	From, To, Cc, ReplyTo []Mailbox
	Subject               string
	Date                  time.Time // zero if absent or unreadable
	MessageID, InReplyTo  string    // without angle brackets
	References            []string  // likewise, oldest first
}

// Parent returns the ID of what the message answers, if anything. News names it in
// References alone (RFC 5537 section 3.4.3).
func (h Header) Parent() string {
	if last := len(h.References) - 1; h.InReplyTo == "" && last >= 0 {
		return h.References[last]
	}
	return h.InReplyTo
}

func (f fields) header() Header {
	return Header{
		From:       parseMailboxes(f.text("from")),
		To:         parseMailboxes(f.text("to")),
		Cc:         parseMailboxes(f.text("cc")),
		ReplyTo:    parseMailboxes(f.text("reply-to")),
		Subject:    syntax.DecodeWords(f.text("subject")),
		Date:       syntax.ParseDate(f.text("date")),
		MessageID:  firstID(f.text("message-id")),
		InReplyTo:  firstID(f.text("in-reply-to")),
		References: parseIDs(f.text("references")),
	}
}

// ParseDate reads a date in any form that mail has, or returns the zero time.
func ParseDate(text string) time.Time { return syntax.ParseDate(text) }

var bracketedID = regexp.MustCompile(`<[^<>]*>`)

// parseIDs finds the message IDs among the phrases and comments that RFC 5322
// section 4.5.4 allows between them. A value of one word is an ID that lacks
// its brackets.
func parseIDs(value string) []string {
	found := bracketedID.FindAllString(value, -1)
	if found == nil && !strings.ContainsAny(value, " \t") {
		found = []string{value}
	}
	var ids []string
	for _, id := range found {
		// White space inside is left by a mailer that folded a long ID.
		if id = strings.Join(strings.Fields(strings.Trim(id, "<>")), ""); id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}

func firstID(value string) string {
	if ids := parseIDs(value); len(ids) > 0 {
		return ids[0]
	}
	return ""
}
