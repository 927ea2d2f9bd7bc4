package section

import (
	"cmp"

	"github.com/emersion/go-imap/v2"

	"example.org/ums/ua/letter"
)

// What stands for a piece that an address lacks. NIL would mark a group.
const (
	noMailbox = "MISSING_MAILBOX"
	noDomain  = "MISSING_DOMAIN"
)

// Envelope returns the ENVELOPE of a message.
//
// Its text is encoded already. Left to go-imap, ASCII that looks like an
// encoded word would be decoded twice, and the name of a group sent raw.
func Envelope(message *letter.Part) *imap.Envelope {
	e := message.Envelope
	if e == nil {
		return new(imap.Envelope)
	}
	return &imap.Envelope{
		Date:      e.Time(),
		Subject:   letter.EncodeText(e.Subject),
		From:      addresses(e.From),
		Sender:    addresses(e.Sender), // go-imap gives From for nil, here and in ReplyTo
		ReplyTo:   addresses(e.ReplyTo),
		To:        addresses(e.To),
		Cc:        addresses(e.Cc),
		Bcc:       addresses(e.Bcc),
		InReplyTo: e.InReplyTo,
		MessageID: e.MessageID,
	}
}

// addresses marks the start and end of each group (RFC 9051 section 7.5.2).
func addresses(groups []letter.Group) []imap.Address {
	var list []imap.Address
	for _, group := range groups {
		if group.Name != "" {
			list = append(list, imap.Address{Mailbox: letter.EncodeText(group.Name)})
		}
		for i, member := range group.Members {
			local, domain := member.Split()
			if route := group.Routes[i]; route != "" && local != "" {
				local = route + ":" + local // go-imap has no field for it; the guard moves it.
			}
			list = append(list, imap.Address{
				Name:    letter.EncodeText(member.Name),
				Mailbox: cmp.Or(local, noMailbox),
				Host:    cmp.Or(domain, noDomain),
			})
		}
		if group.Name != "" {
			list = append(list, imap.Address{})
		}
	}
	return list
}
