package origin

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"example.org/ums/gateways/mx/internal/header"
	"example.org/ums/ua/letter"
)

// Past these, a header is not read to its end.
const (
	maxAuthors    = 8
	maxFromFields = 16
	maxFromSize   = 16 << 10
)

var (
	// fromField matches what some reader may take for a From field, be it after
	// a bare CR, a stray line or a byte-order mark.
	fromField = regexp.MustCompile(`(?i)(?:^|[\r\n])(?:[^\w\s>]\W{0,8})?from\s*:(.*(?:\n[ \t].*)*)`)
	mention   = regexp.MustCompile(`@\s*([\pL\pM\pN_.。．｡-]+)`)
)

// authorsOf returns every domain that a reader of the message might be shown as
// its author's, and whether that is sure to be all of them.
func authorsOf(h header.Header) (domains []string, all bool) {
	fields := fromField.FindAllSubmatch(bytes.TrimLeft(h.Raw, " \t"), maxFromFields)
	all = !h.Cut && len(fields) < maxFromFields
	for _, field := range fields {
		value := field[1]
		if len(value) > maxFromSize {
			value, all = value[:maxFromSize], false
		}
		for _, text := range domainsIn(string(value)) {
			switch domain := canonical(text); {
			case slices.Contains(domains, domain):
			case domain == "" || len(domains) == maxAuthors:
				all = false
			default:
				domains = append(domains, domain)
			}
		}
	}
	return domains, all
}

// domainsIn returns the domain of a From field on which all readers agree, and of
// any other field whatever follows an @.
func domainsIn(value string) (domains []string) {
	block, _, err := letter.ReadBlock(strings.NewReader("From:" + strings.TrimSuffix(value, "\r") + "\r\n"))
	if err != nil {
		return []string{""}
	}
	texts := []string{value}
	for _, mailbox := range block.Mailboxes("From") {
		// An address literal has no policy.
		if _, domain := mailbox.Split(); domain != "" && domain[0] != '[' {
			domains = append(domains, domain)
		}
		texts = append(texts, mailbox.Name) // That has its encoded words decoded.
	}
	if _, plain := block.Sender(); !plain {
		for _, found := range mention.FindAllStringSubmatch(strings.Join(texts, ","), -1) {
			domains = append(domains, strings.TrimRight(found[1], "."))
		}
	}
	return domains
}
