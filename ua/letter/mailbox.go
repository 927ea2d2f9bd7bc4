package letter

import (
	"cmp"
	"regexp"
	"strings"
)

// Mailbox is a sender or recipient. Odd mail may give only one of the two.
type Mailbox struct{ Name, Address string }

// String returns the mailbox for display, without quoting or encoding.
func (m Mailbox) String() string {
	if m.Name == "" || m.Address == "" {
		return m.Name + m.Address
	}
	return m.Name + " <" + m.Address + ">"
}

// parseMailboxes reads an address list (RFC 5322 section 3.4), with each group
// replaced by its members. Where net/mail refuses a list for one flaw, this
// takes semicolons for commas and keeps whatever each entry has to give.
func parseMailboxes(value string) []Mailbox {
	var (
		list  []Mailbox
		entry mailboxEntry
		lone  int // how many of the last entries had nothing like an address
	)
	for value != "" {
		entry, value = cutMailboxEntry(value)
		mailbox := entry.mailbox()
		if mailbox == (Mailbox{}) {
			continue
		}
		if first := len(list) - lone; mailbox.Name != "" && entry.address != "" {
			var name strings.Builder // "Doe, Jane" may have lacked its quotes
			for _, piece := range list[first:] {
				name.WriteString(piece.String() + ", ")
			}
			list, mailbox.Name = list[:first], name.String()+mailbox.Name
		}
		list = append(list, mailbox)
		if lone++; entry.address != "" || entry.closed || strings.Contains(mailbox.Address, "@") {
			lone = 0
		}
	}
	return list
}

// mailboxEntry has the pieces of one entry in an address list.
type mailboxEntry struct {
	phrase  []byte // what stands outside brackets, unquoted
	raw     []byte // the same with its quotes, should it be a bare address
	address string // what stands in angle brackets
	comment string // the name, in the style "address (name)"
	closed  bool   // a semicolon ended it, so it is no part of the next
}

// atomicPattern matches an encoded word or a domain literal, whose commas and
// colons separate nothing.
var atomicPattern = regexp.MustCompile(`^(=\?[\w*-]+\?\w\?[^?]*\?=|@\[[\w:.]*\])`)

func cutMailboxEntry(value string) (entry mailboxEntry, rest string) {
	for ; value != ""; value = rest {
		piece := value[:1]
		switch rest = value[1:]; value[0] {
		case ',', ';':
			entry.closed = value[0] == ';'
			return entry, rest
		case ':':
			entry = mailboxEntry{} // it was the name of a group
			continue
		case '(':
			entry.comment, rest = cutComment(value)
			continue
		case '<':
			entry.address, rest, _ = strings.Cut(rest, ">")
			continue
		case '"':
			piece, rest = cutQuoted(value)
		case '=', '@':
			piece = cmp.Or(atomicPattern.FindString(truncate(value, maxLine)), piece)
			rest = value[len(piece):]
		}
		entry.phrase = append(entry.phrase, piece...)
		entry.raw = append(entry.raw, value[:len(value)-len(rest)]...)
	}
	return entry, ""
}

func (e mailboxEntry) mailbox() Mailbox {
	name, address := strings.Trim(string(e.phrase), " \t"), strings.Trim(e.address, " \t")
	if address == "" && isBareAddress(name) {
		name, address = "", strings.TrimSpace(string(e.raw))
	}
	if route, rest, ok := strings.Cut(address, ":"); ok && strings.HasPrefix(route, "@") {
		address = rest // RFC 5322 section 4.4
	}
	return Mailbox{Name: decodeWords(cmp.Or(name, e.comment)), Address: address}
}

// isBareAddress tells "root" and "a@b" from a name that has no address.
func isBareAddress(phrase string) bool {
	return strings.Contains(phrase, "@") || !strings.Contains(phrase, " ") && !strings.Contains(phrase, "=?")
}
