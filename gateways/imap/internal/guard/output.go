package guard

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"regexp"
	"strings"

	"github.com/emersion/go-imap/v2"
)

// output is the way from the library to the client.
type output struct {
	*bufio.Writer
	// line is as much of a line as has been written.
	line []byte
	// literal is how much of a literal is yet to be written.
	literal int64
	// within says that the response goes on: its last line announced a literal.
	within bool
	// origins has one entry for each BINARY item that is about to be written.
	origins []*imap.SectionPartial
}

// Write takes responses, cut anywhere. They are gathered until it is the
// client's turn, and sent at once while it idles. A failure ends the connection.
func (c *Conn) Write(p []byte) (int, error) {
	if c.Ended() || c.write(p) != nil {
		c.Close()
		return 0, net.ErrClosed
	}
	return len(p), nil
}

func (c *Conn) write(p []byte) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for out := &c.out; len(p) > 0 && err == nil; {
		n := int(min(out.literal, int64(len(p))))
		if n > 0 {
			out.literal -= int64(n)
			_, err = out.Write(p[:n])
		} else if n = bytes.IndexByte(p, '\n') + 1; n > 0 {
			_, err = out.WriteString(c.mend(string(out.line) + string(p[:n])))
			out.line = nil
		} else {
			out.line, n = append(out.line, p...), len(p)
		}
		p = p[n:]
	}
	if err == nil && (c.state.tag == "" || c.state.asked) {
		err = c.out.Flush()
	}
	return err
}

// mend takes note of a whole line, and returns what to send for it.
func (c *Conn) mend(line string) string {
	if c.out.within {
		return c.out.data(line)
	}
	tag, rest, _ := strings.Cut(line, " ")
	kind, text, _ := strings.Cut(rest, " ")
	switch {
	case tag == "+":
		if c.state.asked = true; rest == "=\r\n" {
			return "+ \r\n" // Only a client writes nothing in that way (RFC 4959 section 3).
		}
	case tag != "*" || kind == "OK" || kind == "NO" || kind == "BAD" || kind == "BYE":
		return c.status(tag, kind, text)
	case kind == "CAPABILITY":
		return "* CAPABILITY " + c.capabilities(c.state) + "\r\n"
	case kind == "ESEARCH" && c.state.saves:
		return ""
	case kind == "ENABLED":
		c.state.utf8 = true // Both of the things that the library can enable mean that.
	case c.state.utf8 && (kind == "LIST" || kind == "LSUB" || kind == "STATUS"):
		return c.out.data(strings.ReplaceAll(line, "&-", "&"))
	default:
		return c.out.data(line)
	}
	return line
}

// status mends a response that ends in free text, and so announces no literal.
func (c *Conn) status(tag, kind, text string) string {
	if s := &c.state; tag == s.tag {
		s.loggedIn = s.loggedIn || kind == "OK" && (s.name == "LOGIN" || s.name == "AUTHENTICATE")
		if kind == "OK" && s.code != "" {
			text = "[" + string(s.code) + "] " + text
		}
		s.tag, s.name, s.asked, s.code = "", "", false, ""
	}
	if strings.HasPrefix(text, "[CAPABILITY ") {
		_, words, _ := strings.Cut(text, "]")
		text = "[CAPABILITY " + c.capabilities(c.state) + "]" + words
	} else if text == "[SERVERBUG] Internal server error\r\n" {
		// The session has words for its own failures. These are the library's,
		// for a date, a name or base64 that it cannot read.
		return tag + " " + string(malformed) + "\r\n"
	}
	return tag + " " + kind + " " + text
}

// routed is the end of an address whose source route stands before its local
// part, since the library writes NIL in the route's place (RFC 9051 section 7.5.2).
var routed = regexp.MustCompile(` NIL "(@[\w.,@-]+):([^"\\]+" "[^"\\]+"\))`)

// data notes whether a line announces a literal.
func (out *output) data(line string) string {
	if strings.Contains(line, ` NIL "@`) {
		line = routed.ReplaceAllString(line, ` "$1" "$2`)
	}
	text, next := cutLiteral(strings.TrimSuffix(line, "\r\n"))
	if out.within = next != nil; !out.within {
		return line
	}
	out.literal = next.size
	if item, binary := strings.CutSuffix(text, " ~"); binary && len(out.origins) > 0 {
		partial := out.origins[0]
		if out.origins = out.origins[1:]; partial != nil {
			return fmt.Sprintf("%s<%d>%s", item, partial.Offset, line[len(item):])
		}
	}
	return line
}

// NoteBinary must precede each BINARY item of a FETCH response, with the range
// that was asked for, or nil. The library leaves out where a range starts, so
// that a piece would pass for the whole (RFC 3516 section 4.3).
func (c *Conn) NoteBinary(partial *imap.SectionPartial) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.out.origins = append(c.out.origins, partial)
}

// Qualify puts a code in the OK of the command in progress, for which the library has no means.
func (c *Conn) Qualify(code imap.ResponseCode) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.state.code = code
}

// Untagged writes a response of one line. The library must be between responses.
func (c *Conn) Untagged(format string, args ...any) error {
	_, err := c.Write(fmt.Appendf(nil, "* "+format+"\r\n", args...))
	return err
}

// send writes the guard's own lines, between two of the library's commands.
func (c *Conn) send(lines ...string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, err := c.out.WriteString(strings.Join(lines, "\r\n") + "\r\n"); err != nil {
		return err
	}
	return c.out.Flush()
}
