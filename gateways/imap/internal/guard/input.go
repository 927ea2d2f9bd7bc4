package guard

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
)

const (
	// MaxCommand bounds a command, with its strings. It is just under the
	// library's bound, at which that would take the rest for another command.
	MaxCommand = 50_000
	// maxAnswer bounds a line that the library asks for, which must fit its buffer.
	maxAnswer = 4000
)

// input is the way from the client to the library.
type input struct {
	*bufio.Reader
	// pending is what the library has yet to read of the current line.
	pending string
	// message is how much of an APPEND's literal is yet to come, and closing is
	// what must follow that on its line.
	message int64
	closing string
	// binary says that it is a literal8, and not for the sake of UTF-8.
	binary bool
}

// BinaryMessage reports whether the APPEND in progress has a literal8 (RFC 3516
// section 4.4), which the library does not say. It is for the goroutine that reads.
func (c *Conn) BinaryMessage() bool { return c.in.binary }

// hangUp is a reason to end the connection, in words for the client.
type hangUp string

func (h hangUp) Error() string { return string(h) }

// Read gives the library what it is owed. Any failure ends the connection, and
// is [net.ErrClosed]: the library would take io.EOF for the end of a message.
func (c *Conn) Read(p []byte) (int, error) {
	if c.ended.Load() {
		return 0, net.ErrClosed
	}
	n, err := c.read(p)
	if err == nil {
		return n, nil
	}
	if why, ok := errors.AsType[hangUp](err); ok {
		c.Bye(string(why))
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		c.Bye("You have been silent for too long")
	}
	c.Close()
	return 0, net.ErrClosed
}

func (c *Conn) read(p []byte) (n int, err error) {
	switch now := c.now(); {
	case now.tag == "":
		err = c.nextCommand()
	case c.in.pending != "":
	case c.in.message > 0:
		return c.in.readMessage(p)
	case now.asked:
		err = c.nextAnswer(now.name)
	default:
		err = hangUp("That command stops short")
	}
	if err != nil {
		return 0, err
	}
	n = copy(p, c.in.pending)
	c.in.pending = c.in.pending[n:]
	return n, nil
}

// nextCommand waits for a command that is for the library.
func (c *Conn) nextCommand() error {
	for c.in.message > 0 { // The library has refused it unread.
		if _, err := c.in.readMessage(make([]byte, bufferSize)); err != nil {
			return err
		}
	}
	for {
		cmd, err := c.readCommand()
		if refused, ok := errors.AsType[refusal](err); ok {
			err = c.send(cmd.tag + " " + string(refused))
		} else if answer := c.answerer(cmd.name); err == nil && answer != nil {
			err = answer(cmd)
		} else if err == nil {
			c.pass(cmd)
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (c *Conn) pass(cmd command) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.state.tag, c.state.name, c.state.saves = cmd.tag, cmd.name, saveOnly.MatchString(cmd.args)
	c.in.pending = cmd.tag + " " + cmd.name + cmd.args
	if c.in.message > 0 {
		c.in.pending += fmt.Sprintf("{%d+}", c.in.message)
	}
	c.in.pending += "\r\n"
}

// nextAnswer waits for the line that goes on with AUTHENTICATE, or ends IDLE.
func (c *Conn) nextAnswer(name string) error {
	line, err := c.in.readLine(maxAnswer)
	if err != nil {
		return err
	}
	if name == "IDLE" {
		if line = strings.ToUpper(line); line != "DONE" {
			return hangUp("Only DONE can follow IDLE")
		}
	} else if _, next := cutLiteral(line); next != nil {
		return hangUp("A literal cannot come here")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.state.asked, c.in.pending = false, line+"\r\n"
	return nil
}

// readLine returns a line without its end.
func (in *input) readLine(limit int) (string, error) {
	var line []byte
	for {
		piece, err := in.ReadSlice('\n')
		if line = append(line, piece...); len(line) > limit {
			return "", hangUp(fmt.Sprintf("[TOOBIG] That line is longer than %d bytes", limit))
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return strings.TrimSuffix(strings.TrimSuffix(string(line), "\n"), "\r"), err
		}
	}
}

// readMessage holds back the last of a message until it has seen the command
// end. So one whose length was given wrongly is not stored, nor its rest run.
func (in *input) readMessage(p []byte) (int, error) {
	n, err := in.Read(p[:min(int64(len(p)), in.message)])
	if in.message -= int64(n); in.message > 0 {
		return n, err
	}
	line, err := in.readLine(maxAnswer)
	if err == nil && strings.TrimRight(line, " ") != in.closing {
		err = hangUp("APPEND must end after one message of the length that it gives")
	}
	in.pending = in.closing + "\r\n"
	return n, err
}

// skip passes over the rest of a refused command, from an announced literal on.
func (in *input) skip(next *literal) error {
	for next != nil && !next.waits {
		if _, err := io.CopyN(io.Discard, in, next.size); err != nil {
			return err
		}
		line, err := in.readLine(MaxCommand)
		if err != nil {
			return err
		}
		_, next = cutLiteral(line)
	}
	return nil
}
