package guard

import (
	"regexp"
	"strconv"
	"strings"
)

// Just enough of RFC 9051 section 9 to tell where a command ends.
const (
	quoted = `"(?:[^"\\\r\x00]|\\[^\r\x00])*"`
	// A tag may have any printable character but those that the library, or a
	// reader of its replies, takes for something else.
	tagSyntax = `[^\x00-\x20\x7f-\x{10ffff}(){%*"\\\]+]{1,200}`
)

var (
	tagged = regexp.MustCompile(`^(` + tagSyntax + `)(?: |$)`)
	named  = regexp.MustCompile(`^((?:[Uu][Ii][Dd] )?[A-Za-z][A-Za-z0-9-]*)(?:[ (]|$)`)
	// sound text leaves no string open, and has nothing that the library would
	// take for a literal or for the end of a line.
	sound    = regexp.MustCompile(`^(?:[^"{\r\x00]|` + quoted + `)*$`)
	argument = regexp.MustCompile(`^ (?:` + quoted + `|[^ ("]+)`)

	escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
)

// command is a command whose literals have been made quoted strings.
type command struct {
	tag, name string
	// args starts with the space after the name.
	args string
}

// parseCommand splits a first line. It leaves empty what it cannot find.
func parseCommand(line string) (cmd command) {
	tag := tagged.FindStringSubmatch(line)
	if tag == nil {
		return cmd
	}
	cmd.tag, line = tag[1], line[len(tag[0]):]
	if name := named.FindStringSubmatch(line); name != nil && !strings.EqualFold(name[1], "UID") {
		cmd.name, cmd.args = strings.ToUpper(name[1]), line[len(name[1]):]
	}
	return cmd
}

// first returns the first argument, with its space, and what follows it.
func (cmd command) first() (arg, rest string) {
	arg = argument.FindString(cmd.args)
	return arg, cmd.args[len(arg):]
}

// literal is the announcement of a literal.
type literal struct {
	size int64
	// waits says that the client sends it only when told to go on.
	waits bool
}

// cutLiteral parts a line from the announcement at its end, if it has one.
func cutLiteral(line string) (text string, next *literal) {
	open, closed := strings.CutSuffix(strings.TrimRight(line, " "), "}")
	if !closed {
		return line, nil
	}
	open, eager := strings.CutSuffix(open, "+")
	brace := strings.TrimRight(open, "0123456789")
	text, opened := strings.CutSuffix(brace, "{")
	if !opened || brace == open {
		return line, nil
	}
	size, _ := strconv.ParseInt(open[len(brace):], 10, 64) // The largest number will do for a larger one.
	return text, &literal{size, !eager}
}

func quote(text string) string { return `"` + escaper.Replace(text) + `"` }
