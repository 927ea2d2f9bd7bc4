package guard

import (
	"fmt"
	"io"
	"strings"
)

// refusal is the reply to a command that goes no further, without its tag.
type refusal string

func (r refusal) Error() string { return string(r) }

const (
	malformed refusal = "BAD That is not a well-formed command"
	exposed   refusal = "NO [PRIVACYREQUIRED] A password may be sent only with TLS"
	multiline refusal = "NO [CANNOT] A string cannot have a line break or a NUL in it"
	empty     refusal = "NO [CANNOT] A message cannot be empty"
)

func tooBig(what string, limit int64) refusal {
	return refusal(fmt.Sprintf("NO [TOOBIG] %s can have %d bytes at most", what, limit))
}

// readCommand reads a command to its end, or to the start of its message. After
// a [refusal] the whole of it has been passed over.
func (c *Conn) readCommand() (cmd command, err error) {
	var line string
	for line == "" {
		if line, err = c.in.readLine(MaxCommand); err != nil {
			return cmd, err
		}
	}
	text, next := cutLiteral(line)
	cmd = parseCommand(text)
	now := c.now()
	switch {
	case cmd.name == "" && !now.loggedIn:
		// It may be a browser, sent here by a web page with commands in a form.
		return cmd, hangUp("This is an IMAP server")
	case cmd.tag == "":
		return command{tag: "*"}, c.refuse(malformed, next)
	case cmd.name == "":
		return cmd, c.refuse(malformed, next)
	case (cmd.name == "LOGIN" || cmd.name == "AUTHENTICATE") && !c.private(now):
		return cmd, c.refuse(exposed, next)
	}
	if cmd.args, next, err = c.readStrings(cmd, next); err != nil {
		return cmd, err
	}
	if cmd = cmd.mend(now.utf8); len(cmd.tag)+len(cmd.name)+len(cmd.args) > MaxCommand {
		return cmd, c.refuse(tooBig("A command", MaxCommand), next)
	}
	if next != nil {
		err = c.startMessage(cmd, next)
	}
	return cmd, err
}

// readStrings returns the arguments up to a message, or all of them, with each
// literal made a quoted string.
func (c *Conn) readStrings(cmd command, next *literal) (_ string, message *literal, _ error) {
	var args strings.Builder
	for text := cmd.args; ; {
		if !sound.MatchString(text) {
			return "", nil, c.refuse(malformed, next)
		}
		args.WriteString(text)
		// Of the arguments of APPEND, only the first can be another literal.
		if next == nil || cmd.name == "APPEND" && args.Len() > len(" ") && c.now().loggedIn {
			return args.String(), next, nil
		}
		if next.size > int64(MaxCommand-args.Len()) {
			return "", nil, c.refuse(tooBig("A command", MaxCommand), next)
		}
		value, line, err := c.readLiteral(next)
		if err != nil {
			return "", nil, err
		}
		if text, next = cutLiteral(line); strings.ContainsAny(value, "\r\n\x00") && cmd.name != "ID" {
			return "", nil, c.refuse(multiline, next)
		}
		args.WriteString(quote(value))
	}
}

// readLiteral returns a short literal, and the line that follows it.
func (c *Conn) readLiteral(next *literal) (value, line string, _ error) {
	if err := c.invite(next); err != nil {
		return "", "", err
	}
	data := make([]byte, next.size)
	if _, err := io.ReadFull(c.in, data); err != nil {
		return "", "", err
	}
	line, err := c.in.readLine(MaxCommand)
	return string(data), line, err
}

func (c *Conn) startMessage(cmd command, message *literal) error {
	switch _, rest := cmd.first(); {
	case !strings.HasPrefix(rest, " ") && !strings.HasPrefix(rest, "("):
		return c.refuse(malformed, message)
	case message.size == 0:
		return c.refuse(empty, message)
	case message.size > c.config.MaxMessage:
		return c.refuse(tooBig("A message", c.config.MaxMessage), message)
	}
	c.in.message, c.in.closing, c.in.binary = message.size, "", strings.HasSuffix(cmd.args, " ~")
	if strings.HasSuffix(cmd.args, "(~") { // RFC 6855 section 4
		c.in.closing = ")"
	}
	return c.invite(message)
}

func (c *Conn) invite(next *literal) error {
	if !next.waits {
		return nil
	}
	return c.send("+ Go on")
}

// refuse returns the refusal, once the rest of the command is out of the way.
func (c *Conn) refuse(why refusal, next *literal) error {
	// RFC 7888 section 4 lets a server hang up on more than it cares to read.
	if next != nil && !next.waits && next.size > 2*c.config.MaxMessage {
		return hangUp("[TOOBIG] That literal is far too large")
	}
	if err := c.in.skip(next); err != nil {
		return err
	}
	return why
}
