// Package address reads the addresses of internet mail, of which those of ums are
// a part.
package address

import (
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"unicode"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// Split takes recipients one by one, or lists of addresses as they stand in a header.
func Split(texts []string) []string {
	var split []string
	for _, text := range texts {
		list, err := mail.ParseAddressList(strings.TrimRight(strings.ReplaceAll(text, ";", ","), ", "))
		if err != nil {
			split = append(split, text)
		}
		for _, each := range list {
			split = append(split, each.Address)
		}
	}
	return split
}

// Parse reads an address as people write one, or as SMTP has it. It returns
// that with its domain in ASCII, and the ums user whom it may stand for, if any.
func Parse(text string) (mailbox string, user keys.Address, _ error) {
	const maxLocal = 64 // RFC 5321 section 4.5.3.1.1
	user, err := keys.ParseAddress(text)
	if err == nil {
		return string(user), user, nil
	}
	parsed, unparsed := mail.ParseAddress(text)
	if at := strings.LastIndexByte(text, '@'); unparsed != nil && at > 0 && !strings.ContainsAny(text, `<>"`) {
		// An SMTP server takes the quotes off a local part that needs them.
		parsed, unparsed = mail.ParseAddress(`"` + text[:at] + `"` + text[at:])
	}
	if unparsed != nil {
		return "", "", wire.Invalid.Wrap(err)
	}
	at := strings.LastIndexByte(parsed.Address, '@')
	local := parsed.Address[:at]
	domain, err := keys.ParseDomain(parsed.Address[at+1:])
	if err == nil && (len(local) > maxLocal || strings.ContainsFunc(local, func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' || r == '@' })) {
		err = fmt.Errorf("%.80q is not an address; write one like alice@example.org", text)
	}
	if err != nil {
		return "", "", wire.Invalid.Wrap(err)
	}
	untagged, _, _ := strings.Cut(local, "+")
	if name, err := keys.ParseName(untagged); err == nil {
		user = name.At(domain)
	}
	return strings.Trim((&mail.Address{Address: local + "@" + string(domain)}).String(), "<>"), user, nil
}

// StandsFor reports whether an address, less any +tag, is one of some users'.
func StandsFor(address string, users ...keys.Address) bool {
	_, user, _ := Parse(address)
	return user != "" && slices.Contains(users, user)
}
