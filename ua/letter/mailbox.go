package letter

import (
	"cmp"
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
	var list []Mailbox
	var entry mailboxEntry
	for value != "" {
		piece, rest := value[:1], value[1:]
		switch value[0] {
		case '(':
			entry.comment, rest = cutComment(value)
		case '<':
			entry.address, rest, _ = strings.Cut(rest, ">")
		case ':':
			entry = mailboxEntry{} // it was the name of a group
		case ',', ';':
			list, entry = entry.appendTo(list), mailboxEntry{}
		case '"':
			piece, rest = cutQuoted(value)
			fallthrough
		default:
			entry.phrase = append(entry.phrase, piece...)
			entry.raw = append(entry.raw, value[:len(value)-len(rest)]...)
		}
		value = rest
	}
	return entry.appendTo(list)
}

// mailboxEntry gathers the pieces of one entry in an address list.
type mailboxEntry struct {
	phrase  []byte // what stands outside brackets, unquoted
	raw     []byte // the same with its quotes, should it be a bare address
	address string // what stands in angle brackets
	comment string // the name, in the style "address (name)"
}

func (e mailboxEntry) appendTo(list []Mailbox) []Mailbox {
	name, address := strings.Trim(string(e.phrase), " \t"), strings.Trim(e.address, " \t")
	if address == "" && isBareAddress(name) {
		name, address = "", strings.TrimSpace(string(e.raw))
	}
	if route, rest, ok := strings.Cut(address, ":"); ok && strings.HasPrefix(route, "@") {
		address = rest // RFC 5322 section 4.4
	}
	mailbox := Mailbox{Name: decodeWords(cmp.Or(name, e.comment)), Address: address}
	if mailbox == (Mailbox{}) {
		return list
	}
	return append(list, mailbox)
}

// isBareAddress tells "root" and "a@b" from a name that has no address.
func isBareAddress(phrase string) bool {
	return strings.Contains(phrase, "@") || !strings.Contains(phrase, " ") && !strings.Contains(phrase, "=?")
}
