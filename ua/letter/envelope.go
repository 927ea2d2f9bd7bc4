package letter

import (
	"time"

	"example.org/ums/ua/letter/internal/syntax"
)

// Envelope has the fields of a message that IMAP lists (RFC 9051 section
// 7.5.2). Unlike a [Header] it keeps groups, and is made to be stored.
type Envelope struct {
	Date      string   `cbor:"1,keyasint,omitempty"` // as [time.RFC1123Z], or empty
	Subject   string   `cbor:"2,keyasint,omitempty"`
	From      []Group  `cbor:"3,keyasint,omitempty"`
	Sender    []Group  `cbor:"4,keyasint,omitempty"`
	ReplyTo   []Group  `cbor:"5,keyasint,omitempty"`
	To        []Group  `cbor:"6,keyasint,omitempty"`
	Cc        []Group  `cbor:"7,keyasint,omitempty"`
	Bcc       []Group  `cbor:"8,keyasint,omitempty"`
	InReplyTo []string `cbor:"9,keyasint,omitempty"`  // without angle brackets
	MessageID string   `cbor:"10,keyasint,omitempty"` // likewise
}

// Time returns the date in the sender's zone, or the zero time if there is none.
func (e *Envelope) Time() time.Time {
	date, _ := time.Parse(time.RFC1123Z, e.Date)
	return date
}

func (f fields) envelope() *Envelope {
	e := &Envelope{
		Subject:   syntax.OneLine(syntax.DecodeWords(f.text("subject"))),
		From:      f.groups("from"),
		Sender:    f.groups("sender"),
		ReplyTo:   f.groups("reply-to"),
		To:        f.groups("to"),
		Cc:        f.groups("cc"),
		Bcc:       f.groups("bcc"),
		InReplyTo: listed(parseIDs(f.line("in-reply-to"))),
		MessageID: firstID(f.line("message-id")),
	}
	if date := syntax.ParseDate(f.text("date")); !date.IsZero() {
		e.Date = date.Format(time.RFC1123Z)
	}
	return e
}

// line returns a field's value without control characters.
func (f fields) line(name string) string { return syntax.OneLine(f.text(name)) }

func (f fields) groups(name string) []Group {
	groups := listed(parseGroups(f.line(name)))
	for i, group := range groups {
		groups[i] = Group{syntax.OneLine(group.Name), listed(group.Members), group.Routes}
		for j := range groups[i].Members {
			group.Members[j].Name = syntax.OneLine(group.Members[j].Name)
		}
	}
	return groups
}

func listed[T string | Group | Mailbox](list []T) []T { return list[:min(len(list), maxListed)] }
