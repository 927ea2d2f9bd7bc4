package lists

import (
	"regexp"
	"slices"
	"strings"

	"example.org/ums/ua/letter"
)

// says reports whether a field starts with one of some words.
func says(header *letter.Block, field string, words ...string) bool {
	return slices.ContainsFunc(header.Values(field), func(value string) bool {
		value = strings.ToLower(strings.TrimSpace(value))
		return slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(value, word) })
	})
}

// automatic reports whether a program sent a message (RFC 3834 section 5), which
// another list did if it has a List-Id.
func automatic(header *letter.Block) bool {
	return header.Count("Auto-Submitted") > 0 && !says(header, "Auto-Submitted", "no") ||
		says(header, "Precedence", "bulk", "junk", "list") || header.Count("List-Id") > 0 || autoReply(header)
}

// autoReply reports whether a program sent it in answer to another.
func autoReply(header *letter.Block) bool {
	return says(header, "Auto-Submitted", "auto-replied") || says(header, "Precedence", "auto_reply") ||
		header.Count("X-Autoreply") > 0 || header.Count("X-Autorespond") > 0 || says(header, "Content-Type", "multipart/report")
}

// The fields of a delivery report (RFC 3464 sections 2.3.3 and 2.3.4). The first
// of each are the reporter's: any later ones may be in the post that it quotes.
var (
	actionField = regexp.MustCompile(`(?im)^Action:[ \t]*(\w+)`)
	statusField = regexp.MustCompile(`(?im)^Status:[ \t]*(\d\.\d{1,3}\.\d{1,3})`)
)

// failureIn reports whether mail says that a message has failed for good, and gives
// the status if it has one. A warning of delay or of a holiday does not.
func failureIn(header *letter.Block, start []byte) (status string, failed bool) {
	if !says(header, "Content-Type", "multipart/report") {
		return "", header.Count("X-Failed-Recipients") > 0
	}
	if found := statusField.FindSubmatch(start); found != nil {
		status = string(found[1])
	}
	action := actionField.FindSubmatch(start)
	return status, action != nil && strings.EqualFold(string(action[1]), "failed")
}
