package smtpd

import (
	"bytes"
	"io"
	"strconv"
	"strings"
)

var (
	errChunk   = Refuse(501, "5.5.4", "BDAT takes a size, and perhaps LAST")
	replyChunk = Refuse(250, "2.0.0", "Go on")
)

// chunk is what a BDAT command announces (RFC 3030 section 2).
type chunk struct {
	size int64
	last bool
}

func parseChunk(command []byte) (chunk, bool) {
	words := strings.Fields(strings.ToUpper(string(command)))
	last := len(words) == 3 && words[2] == "LAST"
	if len(words) != 2 && !last || words[0] != "BDAT" {
		return chunk{}, false
	}
	size, err := strconv.ParseUint(words[1], 10, 32)
	return chunk{int64(size), last}, err == nil
}

// presentChunk shows the library a message's first BDAT as DATA. It would run
// the session's Data beside its other calls if it saw the real thing.
func (d *dialogue) presentChunk(command []byte) error {
	first, ok := parseChunk(command)
	if !ok {
		return d.line.fail(errChunk)
	}
	d.next = []byte("DATA\r\n")
	if d.ready {
		d.chunk, d.mute = &first, true // There is no 354.
		return nil
	}
	// The library will refuse, but the chunk comes all the same.
	if limit := d.server.config.MaxSize; first.size > limit+maxExcess {
		return d.line.fail(TooLarge(limit))
	}
	_, err := io.CopyN(io.Discard, d.line.in, first.size)
	return err
}

// chunked reads the content of a series of BDAT commands.
type chunked struct {
	dialogue *dialogue
	left     chunk
}

func (c *chunked) Read(p []byte) (int, error) {
	for c.left.size == 0 {
		if c.left.last {
			return 0, io.EOF
		}
		if err := c.nextChunk(); err != nil {
			return 0, err
		}
	}
	n, err := c.dialogue.line.in.Read(p[:min(int64(len(p)), c.left.size)])
	c.left.size -= int64(n)
	if err != nil {
		return n, cutShort(err)
	}
	return n, nil
}

func (c *chunked) nextChunk() error {
	l := c.dialogue.line
	l.say(replyChunk)
	command, err := l.command()
	switch {
	case err != nil:
		return cutShort(err)
	case !isVerb(command, "BDAT"):
		c.dialogue.held = bytes.Clone(command)
		return ErrCutShort
	}
	var ok bool
	if c.left, ok = parseChunk(command); !ok {
		return l.fail(errChunk)
	}
	return nil
}
