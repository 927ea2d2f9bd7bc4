// Package invitation shows the mail that brings an invite to someone who is at no terminal.
package invitation

import (
	"regexp"

	"example.org/ums/internal/linktext"
)

var ending = regexp.MustCompile("\nAccept with `ums accept` and this message's id, or this link:\\s+" + string(linktext.Invite) + `[a-z2-7]*\s*$`)

// WithoutLink takes off the command and the link with which an invitation ends. The link is a
// secret, and a gateway has its own way to accept. Any other text comes back as it is.
func WithoutLink(text string) string { return ending.ReplaceAllString(text, "") }
