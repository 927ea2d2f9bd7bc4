package letter

import (
	"cmp"
	"regexp"
	"strings"

	"example.org/ums/ua/letter/internal/syntax"
)

// Mailbox is a sender or recipient. Odd mail may give only one of the two.
type Mailbox struct {
	Name    string `cbor:"1,keyasint,omitempty"`
	Address string `cbor:"2,keyasint,omitempty"`
}

// String returns the mailbox for display, without quoting or encoding.
func (m Mailbox) String() string {
	if m.Name == "" || m.Address == "" {
		return m.Name + m.Address
	}
	return m.Name + " <" + m.Address + ">"
}

// Split returns the local part of the address, unquoted, and its domain. Either
// is empty if it is missing.
func (m Mailbox) Split() (local, domain string) {
	local = m.Address
	if at := strings.LastIndexByte(local, '@'); at > strings.LastIndexByte(local, '"') {
		local, domain = strings.TrimSpace(local[:at]), strings.TrimSpace(local[at+1:])
	}
	if strings.HasPrefix(local, `"`) {
		content, rest := syntax.CutQuoted(local)
		local = content + rest
	}
	return local, domain
}

// Group is a stretch of an address list: a group (RFC 5322 section 3.4), which
// may be empty, or if it has no name the mailboxes that stand outside one.
type Group struct {
	Name    string    `cbor:"1,keyasint,omitempty"`
	Members []Mailbox `cbor:"2,keyasint,omitempty"`
	// Routes has the obsolete source route of any member that has one, by index.
	Routes map[int]string `cbor:"3,keyasint,omitempty"`
}

// routePattern matches what RFC 5322 section 4.4 lets stand before an address.
var routePattern = regexp.MustCompile(`^(@[\w.,@-]{1,200}):`)

func (g *Group) add(member Mailbox, bracketed string) {
	if route := routePattern.FindStringSubmatch(bracketed); route != nil && len(g.Members) < maxListed {
		if g.Routes == nil {
			g.Routes = map[int]string{}
		}
		g.Routes[len(g.Members)] = route[1]
	}
	g.Members = append(g.Members, member)
}

// parseMailboxes reads an address list, with each group replaced by its members.
func parseMailboxes(value string) []Mailbox {
	var list []Mailbox
	for _, group := range parseGroups(value) {
		list = append(list, group.Members...)
	}
	return list
}

// parseGroups reads an address list (RFC 5322 section 3.4). Where net/mail
// refuses a list for one flaw, this takes semicolons for commas and keeps
// whatever each entry has to give.
func parseGroups(value string) []Group {
	var (
		groups []Group
		open   Group
		entry  mailboxEntry
		lone   int // how many of the last members had nothing like an address
	)
	begin := func(name string) {
		if open.Name != "" || open.Members != nil {
			groups = append(groups, open)
		}
		open, lone = Group{Name: name}, 0
	}
	for value != "" {
		if entry, value = cutMailboxEntry(value); entry.group != "" {
			begin(syntax.DecodeWords(entry.group))
		}
		mailbox := entry.mailbox()
		onlyRemark := open.Name != "" && mailbox.Address == "" && entry.comment != ""
		if mailbox != (Mailbox{}) && !onlyRemark {
			if first := len(open.Members) - lone; mailbox.Name != "" && entry.address != "" {
				mailbox.Name = joinName(open.Members[first:], mailbox.Name)
				open.Members = open.Members[:first]
			}
			open.add(mailbox, entry.address)
			if lone++; entry.address != "" || entry.closed || strings.Contains(mailbox.Address, "@") {
				lone = 0
			}
		}
		if entry.closed && open.Name != "" {
			begin("")
		}
	}
	begin("")
	return groups
}

// joinName mends a name such as "Doe, Jane" that lacked its quotes.
func joinName(pieces []Mailbox, last string) string {
	var name strings.Builder
	for _, piece := range pieces {
		name.WriteString(piece.String() + ", ")
	}
	return name.String() + last
}

// mailboxEntry has the pieces of one entry in an address list.
type mailboxEntry struct {
	group   string // the name of the group that it opens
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
			entry = mailboxEntry{group: strings.Trim(string(entry.phrase), " \t")}
			continue
		case '(':
			entry.comment, rest = syntax.CutComment(value)
			continue
		case '<':
			entry.address, rest, _ = strings.Cut(rest, ">")
			continue
		case '"':
			piece, rest = syntax.CutQuoted(value)
		case '=', '@':
			piece = cmp.Or(atomicPattern.FindString(syntax.Truncate(value, maxLine)), piece)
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
	return Mailbox{Name: syntax.DecodeWords(cmp.Or(name, e.comment)), Address: address}
}

// isBareAddress tells "root" and "a@b" from a name that has no address.
func isBareAddress(phrase string) bool {
	return strings.Contains(phrase, "@") || !strings.Contains(phrase, " ") && !strings.Contains(phrase, "=?")
}
