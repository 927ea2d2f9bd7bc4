package logbook

import (
	"fmt"
	"log/slog"
	"regexp"
	"strings"

	"example.org/ums/cmd/internal/cli"
)

// maxValue keeps a line below the 48 KiB at which journald splits it, and so would let
// the end of a value pass for a line of its own.
const maxValue = 4 << 10

const omitted = "[...]"

var (
	// An error quotes what it names of a person's, such as a folder, a room or a
	// command that made no sense. That is for the person, and not for the operator.
	quotation = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"?`)
	// Whoever has the token in a mailing list's address can act for a subscriber.
	listToken = regexp.MustCompile(`(?i)(\+(?:confirm|unsubscribe|bounces)-)[^@\s]+`)
	link      = regexp.MustCompile(`(?i)(ums-[a-z]+-)[a-z0-9]{40,}`)
)

// censor is a [slog.HandlerOptions.ReplaceAttr]. It makes text of all but numbers and
// times, so that both forms of the log say the same.
func censor(_ []string, a slog.Attr) slog.Attr {
	var text string
	switch kind := a.Value.Kind(); {
	case a.Key == slog.LevelKey, a.Key == slog.MessageKey:
		return a
	case kind == slog.KindString, kind == slog.KindDuration:
		text = a.Value.String()
	case kind != slog.KindAny:
		return a
	case a.Value.Any() == nil:
		return slog.Attr{}
	default:
		text = fmt.Sprint(a.Value.Any())
	}
	if len(text) > maxValue {
		text = text[:maxValue] + omitted
	}
	switch a.Key {
	case "error", "reason", "said", "panic":
		text = quotation.ReplaceAllLiteralString(text, omitted)
	}
	if strings.ContainsAny(text, "+-") {
		text = link.ReplaceAllString(listToken.ReplaceAllString(text, "${1}"+omitted), "${1}"+omitted)
	}
	return slog.String(a.Key, cli.Line(text))
}
