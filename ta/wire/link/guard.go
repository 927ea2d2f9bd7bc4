package link

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"time"
)

// maxLine bounds a protocol line, with its CR LF.
const maxLine = 4096

var errFrame = errors.New("the server broke the protocol")

// guarded is a connection as nats.go gets to see it: only sound frames come
// out of it, and it fails when the server falls silent.
type guarded struct {
	*tls.Conn
	frames *frames
	// failed hears of a failure first: nats.go would not act on it while one
	// of its writes is stuck.
	failed func(error)
}

func guard(conn *tls.Conn, failed func(error)) *guarded {
	return &guarded{conn, newFrames(impatient{conn}), failed}
}

func (g *guarded) Read(p []byte) (int, error) {
	n, err := g.frames.Read(p)
	if err != nil {
		g.failed(err)
	}
	return n, err
}

// Close skips the farewell of TLS, which waits on a server that does not read.
func (g *guarded) Close() error { return g.NetConn().Close() }

// SetDeadline does nothing. nats.go calls it around the login, which Dial
// bounds already, and would wipe the deadline of a read in progress.
func (*guarded) SetDeadline(time.Time) error { return nil }

// impatient fails a read that brings nothing for maxSilence.
type impatient struct{ conn net.Conn }

func (i impatient) Read(p []byte) (int, error) {
	if err := i.conn.SetReadDeadline(time.Now().Add(maxSilence)); err != nil {
		return 0, err
	}
	return i.conn.Read(p)
}

// frames passes on the part of the NATS protocol that ums uses, and fails at
// anything else. nats.go believes any length it is told, and panics on a
// goroutine of its own, so no byte of a line is passed on before all of it has
// been checked. The grammar is far narrower than that of nats.go, which leaves
// the two no room to disagree about where a frame ends.
type frames struct {
	source  *bufio.Reader
	line    []byte // checked, and not yet passed on
	payload int    // bytes of a MSG still to pass on
	inMsg   bool   // the next line is the empty one that ends a MSG
	greeted bool
	err     error // final, once line has been passed on
}

func newFrames(source io.Reader) *frames {
	return &frames{source: bufio.NewReaderSize(source, maxLine)}
}

func (f *frames) Read(p []byte) (n int, err error) {
	for len(f.line) == 0 && f.payload == 0 && f.err == nil {
		f.line, f.err = f.nextLine()
	}
	switch {
	case len(f.line) > 0:
		n = copy(p, f.line)
		f.line = f.line[n:]
		return n, nil
	case f.err != nil:
		return 0, f.err
	default:
		n, f.err = f.source.Read(p[:min(len(p), f.payload)])
		f.payload -= n
		return n, f.err
	}
}

// nextLine returns what to pass on of the next line, and why nothing may
// follow it, if so.
func (f *frames) nextLine() ([]byte, error) {
	line, err := f.source.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		return nil, fmt.Errorf("%w: a line of over %d bytes", errFrame, maxLine)
	}
	if err != nil {
		return nil, err
	}
	text, _ := bytes.CutSuffix(line, []byte("\r\n"))
	verb, arguments, _ := bytes.Cut(text, []byte(" "))
	switch {
	case bytes.ContainsFunc(text, func(r rune) bool { return r < ' ' }):
	case f.inMsg:
		if len(text) == 0 {
			f.inMsg = false
			return line, nil
		}
	case string(text) == "PING", string(text) == "PONG":
		return line, nil
	case string(verb) == "MSG":
		if f.payload, f.inMsg = payloadSize(arguments); f.inMsg {
			return line, nil
		}
	case string(verb) == "INFO":
		// Later ones could only name other servers or change the limits.
		if f.greeted {
			return nil, nil
		}
		f.greeted = true
		return line, nil
	case string(verb) == "-ERR":
		// nats.go would survive some errors, and queue a callback for each.
		return line, fmt.Errorf("the server said %s", arguments)
	}
	return nil, fmt.Errorf("%w: %.40q", errFrame, text)
}

// payloadSize reads "SUBJECT SID SIZE".
func payloadSize(arguments []byte) (int, bool) {
	fields := bytes.SplitN(arguments, []byte(" "), 3)
	if len(fields) != 3 || len(fields[0]) == 0 || len(fields[1]) == 0 {
		return 0, false
	}
	size, err := strconv.ParseUint(string(fields[2]), 10, 32)
	if err != nil || size > MaxPayload {
		return 0, false
	}
	return int(size), true
}
