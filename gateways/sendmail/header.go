package sendmail

import (
	"fmt"
	"net/mail"
	"slices"
	"strings"

	"example.org/ums/ua/letter"
)

// header is that of a message which a user is about to send.
type header struct {
	*letter.Block
	user User
}

// qualify puts a name such as root, or root@localhost, at the user's domain.
func (h header) qualify(address string) string {
	name := strings.TrimSuffix(address, "@localhost")
	if name == "" || strings.Contains(name, "@") {
		return address
	}
	return name + "@" + string(h.user.Address().Domain())
}

// qualifyField rewrites a field that has such a name, so that replies reach it.
func (h header) qualifyField(name string) {
	list := h.list(name)
	if !slices.ContainsFunc(list, func(m letter.Mailbox) bool { return h.qualify(m.Address) != m.Address }) {
		return
	}
	var words []string
	for _, m := range list {
		if m.Address != "" {
			words = append(words, format(m.Name, h.qualify(m.Address)))
		}
	}
	h.Delete(name)
	h.Append(name, strings.Join(words, ", "))
}

func format(name, address string) string {
	if parsed, err := mail.ParseAddress(address); err == nil {
		address = parsed.Address // String puts back the quotes that it needs.
	}
	return (&mail.Address{Name: name, Address: address}).String()
}

func (h header) recipients(v Invocation) ([]string, error) {
	list := parseLists(v.To...)
	if v.Extract {
		// Mail that is sent on has its new recipients apart (RFC 5322, section 3.6.6).
		named := h.addressed("Resent-")
		if len(named) == 0 {
			named = h.addressed("")
		}
		list = append(list, named...)
	}
	if len(list) == 0 {
		return nil, ErrNoRecipient
	}
	var to []string
	for _, m := range list {
		if m.Address == "" {
			return nil, fmt.Errorf("%.80q is not an address; write one like alice@example.org, with commas between several", m.Name)
		}
		to = append(to, h.qualify(m.Address))
	}
	return to, nil
}

func (h header) addressed(prefix string) []letter.Mailbox {
	return slices.Concat(h.list(prefix+"To"), h.list(prefix+"Cc"), h.list(prefix+"Bcc"))
}
