package sendmail

import (
	"regexp"
	"slices"
	"strings"

	"example.org/ums/ua/letter"
)

// accounts matches the bare names, in lower case, that stand before a comma. It
// also matches the text whose commas separate nothing, so as to pass over that.
var accounts = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|` + comment + `|<[^>]*>|=\?[^?]*\?\w\?[^?]*\?=|` +
	`(?:^|[,:;])(?:\s*[a-z_][a-z0-9._+-]*\s*(?:` + comment + `\s*)?,)+`)

const comment = `\((?:[^()\\]|\\.)*\)`

// setApart keeps "root" in "root, Jane <j@x>" a recipient. Package letter would
// take it for a part of her name, as it rightly does "Doe", unless a semicolon
// follows it.
func setApart(list string) string {
	return accounts.ReplaceAllStringFunc(list, func(found string) string {
		if names, ok := strings.CutSuffix(found, ","); ok {
			return names + ";"
		}
		return found
	})
}

// parseLists reads arguments as it would the same words in a header.
func parseLists(lists ...string) []letter.Mailbox {
	var block letter.Block
	for _, list := range lists {
		block.Append("To", setApart(list))
	}
	return block.Mailboxes("To")
}

// list returns the recipients in the fields that have a name.
func (h header) list(name string) []letter.Mailbox {
	if lists := h.Values(name); slices.ContainsFunc(lists, func(list string) bool { return setApart(list) != list }) {
		return parseLists(lists...)
	}
	return h.Mailboxes(name) // That knows the message's charset.
}
