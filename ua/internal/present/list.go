package present

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/letter"
)

// List is a mailing list, as its subscribers know it.
type List struct {
	// Address takes posts. It is the To and Reply-To of each.
	Address string
	// From, if set, takes the place of the author's address, whose domain may let
	// nobody else send as it (RFC 7960 section 4.1.3.1). The name then shows the author.
	From string
	// Name, if set, is that name, in the words of one who knows more of the author.
	Name string
	// Fields are further names and values, such as List-Id.
	Fields [][2]string
}

// ListMail returns a post as it goes to a list's subscribers, with CRLF line ends.
// Of the sender's fields it has only the thread and those that describe the body, so
// it names no other recipient, no other list and no address that works in ums alone.
func (m Message) ListMail(body *io.SectionReader, list List) (io.Reader, error) {
	c, err := m.content(body)
	if err != nil {
		return nil, err
	}
	from := m.author()
	if list.From != "" || address.IsReserved(from.Address) {
		from = letter.Mailbox{Name: cmp.Or(list.Name, from.Name, inWords(from.Address)), Address: cmp.Or(list.From, list.Address)}
	}
	header := m.heading(from, m.earlier(c.header)...) + field("To", list.Address) + field("Reply-To", list.Address)
	for _, each := range list.Fields {
		header += field(each[0], oneLine(each[1]))
	}
	return io.MultiReader(strings.NewReader(header+c.fields+"\r\n"), c.body), nil
}

// earlier returns those of the sender's References that come before the parent.
func (m Message) earlier(header theirs) (ids []string) {
	const most = 20
	for _, id := range header.Header().References {
		if m.parent() != "" && isID(id) && id != m.Parent {
			ids = append(ids, "<"+id+">")
		}
	}
	return ids[max(0, len(ids)-most):]
}

// IsGateway reports whether an address is that of some server's gateway. One takes no
// answers, so those to the list mail that it passes on go where the mail asks.
func IsGateway(via keys.Address) bool { return via != "" && via.Name() == wire.GatewayName }

// answerAsked returns the first address at which a header asks to be answered.
func answerAsked(header *theirs) (string, bool) {
	if header == nil {
		return "", false
	}
	said := header.Header()
	for _, given := range slices.Concat(said.ReplyTo, said.From) {
		if mailbox, _, err := address.Parse(given.Address); err == nil {
			return mailbox, true
		}
	}
	return "", false
}
