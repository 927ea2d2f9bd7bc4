package page

import (
	"html/template"
	"regexp"
	"strings"
	"unicode"

	"example.org/ums/gateways/internal/invitation"
	"example.org/ums/internal/linktext"
)

// webAddress ends before any character that could hide or turn round the rest of it.
var webAddress = regexp.MustCompile(`(?i)\bhttps?://[^\pZ\pC<>"]+`)

// readCommand is what an alert tells someone at a terminal. A page has a button there.
var readCommand = regexp.MustCompile(`\nTo read it: ums read [a-z2-7]{12}\b`)

// Shown returns a message's text without the commands that ums itself puts there, and with each
// invite cut short: one is a key, which whoever sees the screen could use.
func Shown(text string) string {
	return linktext.Conceal(linktext.Invite, readCommand.ReplaceAllString(invitation.WithoutLink(text), ""))
}

// Prose draws a stranger's plain text, for an element of the class "prose". Quoted
// lines are set off, and web addresses become links that say where they lead.
func Prose(text string) template.HTML {
	var out strings.Builder
	quoting := false
	for line := range strings.Lines(strings.TrimRightFunc(text, unicode.IsSpace)) {
		rest, quoted := strings.CutPrefix(line, ">")
		if quoted && !quoting {
			out.WriteString("<blockquote>")
		} else if quoting && !quoted {
			out.WriteString("</blockquote>")
		}
		if quoting = quoted; quoted {
			rest = strings.TrimPrefix(rest, " ")
		}
		writeLinked(&out, rest)
	}
	if quoting {
		out.WriteString("</blockquote>")
	}
	return template.HTML(out.String())
}

func writeLinked(out *strings.Builder, line string) {
	done := 0
	for _, at := range webAddress.FindAllStringIndex(line, -1) {
		address := strings.TrimRight(line[at[0]:at[1]], ".,;:!?'")
		if !strings.Contains(address, "(") {
			address = strings.TrimRight(address, ").,;:!?'")
		}
		escaped := template.HTMLEscapeString(address)
		out.WriteString(template.HTMLEscapeString(line[done:at[0]]))
		out.WriteString(`<a href="` + escaped + `" target="_blank" rel="noopener noreferrer" dir="ltr">` + escaped + `</a>`)
		done = at[0] + len(address)
	}
	out.WriteString(template.HTMLEscapeString(line[done:]))
}
