package link

import (
	"strconv"
	"strings"

	"example.org/ums/keys"
)

// Status is the server's verdict on a request. It is the last token of the
// subject that the reply comes on.
type Status string

// The statuses. Only StatusOK comes with a body.
const (
	StatusOK       Status = "ok"
	StatusBusy     Status = "busy"
	StatusTooLarge Status = "large"
	StatusFailed   Status = "failed"
)

// RequestPrefix is what stands before the operation in a request's subject.
func RequestPrefix(lane Lane, key keys.Public) string {
	return "rq." + string(lane) + "." + key.String() + "."
}

// ReplyPrefix is what stands before the request's tag in a reply subject.
// The server names the connection's ID in its greeting.
func ReplyPrefix(key keys.Public, connection uint64) string {
	return "in." + key.String() + "." + strconv.FormatUint(connection, 10) + "."
}

// WakeSubject is where all connections of a key hear that there is news.
func WakeSubject(key keys.Public) string { return "in." + key.String() + ".wake" }

// ValidName reports whether name can be an operation or a request's tag: up to
// 64 letters, digits, hyphens and underscores, with single dots between them.
func ValidName(name string) bool {
	if len(name) > 64 {
		return false
	}
	for token := range strings.SplitSeq(name, ".") {
		if token == "" || strings.ContainsFunc(token, outsideName) {
			return false
		}
	}
	return true
}

func outsideName(r rune) bool {
	inside := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' || r == '_'
	return !inside
}
