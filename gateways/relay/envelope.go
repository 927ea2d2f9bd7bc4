package relay

import (
	netmail "net/mail"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/office"
)

// envelope is a message's sender and recipients, and how each has fared.
type envelope struct {
	from path
	to   recipients
}

type recipient struct {
	path path
	// result is nil once a host has taken the message.
	result *wire.Error
}

type recipients []*recipient

func newEnvelope(message office.Outgoing) envelope {
	e := envelope{from: "<>"}
	for _, address := range message.To {
		to, ok := newPath(address)
		result := wire.Unavailable.Errorf("not tried")
		if !ok {
			result = failure(wire.Invalid, "5.1.3", "%.80q is not an address that SMTP can carry", address)
		}
		e.to = append(e.to, &recipient{to, result})
	}
	if message.From != "" {
		var ok bool
		if e.from, ok = newPath(message.From); !ok {
			e.to.fail(failure(wire.Invalid, "5.1.7", "%.80q is not an address that SMTP can send from", message.From))
		}
	}
	return e
}

// pending returns those who are neither delivered to nor refused for good.
func (e envelope) pending() (left recipients) {
	for _, to := range e.to {
		if to.result != nil && !wire.Final(to.result) {
			left = append(left, to)
		}
	}
	return left
}

func (e envelope) results() []error {
	results := make([]error, len(e.to))
	for i, to := range e.to {
		if to.result != nil {
			results[i] = to.result.Tamed()
		}
	}
	return results
}

func (r recipients) fail(err error) {
	for _, to := range r {
		to.result = wire.AsError(err)
	}
}

func (r recipients) succeed() {
	for _, to := range r {
		to.result = nil
	}
}

// path is an address in angle brackets, fit to stand in a command.
type path string

// maxPath is that of RFC 5321, section 4.5.3.1.3, doubled: some real addresses
// are longer, and it is for their hosts to refuse them.
const maxPath = 512

// newPath quotes the local part if need be, and spells the domain in ASCII.
func newPath(address string) (path, bool) {
	if parsed, err := netmail.ParseAddress("<" + address + ">"); err == nil && strings.HasPrefix(address, `"`) {
		address = parsed.Address
	}
	at := strings.LastIndex(address, "@")
	domain, err := keys.ParseDomain(address[at+1:])
	if at < 1 || err != nil || len(address) > maxPath || !utf8.ValidString(address) || strings.ContainsFunc(address, unicode.IsControl) {
		return "", false
	}
	return path((&netmail.Address{Address: address[:at+1] + string(domain)}).String()), true
}

// international reports whether a path needs SMTPUTF8.
func (p path) international() bool { return !isASCII([]byte(p)) }
