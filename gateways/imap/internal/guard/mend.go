package guard

import (
	"regexp"
	"strings"
)

// mend rewrites the arguments that the library would misread.
func (cmd command) mend(utf8 bool) command {
	switch strings.TrimPrefix(cmd.name, "UID ") {
	case "APPEND":
		name, rest := cmd.first()
		cmd.args = escapeNames(name, utf8) + rest
	case "SELECT", "EXAMINE", "CREATE", "DELETE", "RENAME", "SUBSCRIBE", "UNSUBSCRIBE", "LIST", "LSUB", "STATUS", "COPY", "MOVE":
		cmd.args = escapeNames(cmd.args, utf8) // Nothing else in these can have an ampersand.
	case "SEARCH":
		cmd.args = mendSmallerZero(cmd.args)
	}
	return cmd
}

// shift is a run of modified UTF-7 (RFC 3501 section 5.1.3), or else a bare ampersand.
var shift = regexp.MustCompile(`&(?:[A-Za-z0-9+,]*-)?`)

// escapeNames is for a library that reads the names of folders as modified UTF-7
// even after the client has turned to UTF-8.
func escapeNames(names string, utf8 bool) string {
	return shift.ReplaceAllStringFunc(names, func(run string) string {
		if utf8 || run == "&" {
			return "&-" + run[1:]
		}
		return run
	})
}

// smallerZero also matches what merely has that in it: a string, or a field of that name.
var smallerZero = regexp.MustCompile(quoted + `|(?i:[ (](?:HEADER )?SMALLER 0+\b)`)

// mendSmallerZero is for a library that takes a size of zero for no limit. As no
// message is empty, one will do.
func mendSmallerZero(keys string) string {
	return smallerZero.ReplaceAllStringFunc(keys, func(found string) string {
		if found[0] == '"' || strings.Count(found[1:], " ") > 1 {
			return found
		}
		return found + "1"
	})
}

// saveOnly starts a search whose result the client is not to be sent (RFC 5182
// section 2.1). The library sends it all the same.
var saveOnly = regexp.MustCompile(`^(?i: RETURN \(SAVE\))`)
