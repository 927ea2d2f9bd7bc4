//go:build unix

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
)

// imapConn runs one command at a time and parses no more than it must.
type imapConn struct {
	nc      net.Conn
	r       *bufio.Reader
	tag     int
	text    []byte // the latest response, without its literals
	literal []byte // that response's last literal
	exists  int    // the latest EXISTS count
}

func dialIMAP() (*imapConn, error) {
	nc, err := dial(*imapAddr)
	if err != nil {
		return nil, err
	}
	c := &imapConn{nc: nc, r: bufio.NewReaderSize(nc, 256<<10)}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
	if err = c.next(); err == nil {
		err = c.do(fmt.Sprintf(`LOGIN "%s" "%s"`, quote(*user), quote(*pass)), nil)
	}
	if err != nil {
		nc.Close()
		return nil, err
	}
	return c, nil
}

// next reads one response.
func (c *imapConn) next() error {
	c.text, c.literal = c.text[:0], c.literal[:0]
	for {
		part, err := c.r.ReadSlice('\n')
		c.text = append(c.text, part...)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		} else if err != nil {
			return fmt.Errorf("imap: %w", err)
		}
		head, ok := bytes.CutSuffix(c.text, []byte("}\r\n"))
		if !ok {
			break
		}
		n, err := strconv.Atoi(string(head[bytes.LastIndexByte(head, '{')+1:]))
		if err != nil || n < 0 || n > 64<<20 {
			return fmt.Errorf("imap: bad literal in %.200q", c.text)
		}
		c.literal = slices.Grow(c.literal[:0], n)[:n]
		if _, err := io.ReadFull(c.r, c.literal); err != nil {
			return fmt.Errorf("imap: %w", err)
		}
	}
	if bytes.HasSuffix(c.text, []byte(" EXISTS\r\n")) {
		_, err := fmt.Sscanf(string(c.text), "* %d", &c.exists)
		return err
	}
	return nil
}

// do runs a command, calling each (if not nil) on every untagged response.
func (c *imapConn) do(command string, each func()) error {
	c.start(command)
	return c.finish(each)
}

// start sends a command; a failed write shows up in the next read.
func (c *imapConn) start(command string) {
	c.tag++
	fmt.Fprintf(c.nc, "t%d %s\r\n", c.tag, command)
}

func (c *imapConn) finish(each func()) error {
	return c.until(fmt.Sprintf("t%d OK", c.tag), each)
}

// until reads past untagged responses; the first other one must have prefix.
func (c *imapConn) until(prefix string, each func()) error {
	for {
		if err := c.next(); err != nil {
			return err
		}
		switch {
		case bytes.HasPrefix(c.text, []byte(prefix)):
			return nil
		case c.text[0] != '*':
			return fmt.Errorf("imap: %s", bytes.TrimSpace(c.text))
		case each != nil:
			each()
		}
	}
}

// isFetch reports whether the latest response is "* n FETCH ...".
func (c *imapConn) isFetch() bool {
	return bytes.HasPrefix(bytes.TrimLeft(c.text, "* 0123456789"), []byte("FETCH "))
}

// messages asks how many messages INBOX holds, without selecting it.
func (c *imapConn) messages() (n int, err error) {
	err = c.do("STATUS INBOX (MESSAGES)", func() {
		if _, rest, ok := bytes.Cut(c.text, []byte("(MESSAGES ")); ok {
			_, _ = fmt.Sscanf(string(rest), "%d", &n) // A count that stays zero fails the run.
		}
	})
	return n, err
}

// send appends msg to INBOX.
func (c *imapConn) send(msg []byte) error {
	c.start(fmt.Sprintf("APPEND INBOX {%d}", len(msg)))
	if err := c.until("+", nil); err != nil {
		return err
	}
	if _, err := c.nc.Write(slices.Concat(msg, []byte("\r\n"))); err != nil {
		return err
	}
	return c.finish(nil)
}

// download audits every message from sequence number first on.
func (c *imapConn) download(first int, a *audit) error {
	return c.do(fmt.Sprintf("FETCH %d:* (BODY.PEEK[])", first), func() {
		if len(c.literal) > 0 {
			a.add(c.literal)
		}
	})
}

func (c *imapConn) quit() {
	_ = c.do("LOGOUT", nil) // The run is over.
	c.nc.Close()
}
