package nntp

import (
	"bufio"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// maxCommand bounds a command line (RFC 3977 section 3.1). A group's name can
	// outgrow the 512 bytes there, as can a login (RFC 4643 section 2.4.2).
	maxCommand = 4096
	// maxWrite is as much as a client must take within its patience.
	maxWrite = 16 << 10
)

// timed is a connection on which no read or write waits for ever.
type timed struct {
	net.Conn
	patience time.Duration
	// until, if set, ends all reading, in place of patience for each read.
	until time.Time
	// over is set by hangUp, which alone may be called from another goroutine.
	over atomic.Bool
}

// hangUp stops all reading, and leaves a moment for a last reply.
func (c *timed) hangUp() {
	c.over.Store(true)
	_ = c.SetReadDeadline(time.Now()) // It fails only if reading has stopped anyway.
	time.AfterFunc(time.Second, func() { c.Close() })
}

func (c *timed) Read(p []byte) (int, error) {
	deadline := c.until
	if deadline.IsZero() {
		deadline = time.Now().Add(c.patience)
	}
	if err := c.SetReadDeadline(deadline); err != nil {
		return 0, err
	}
	if c.over.Load() {
		return 0, net.ErrClosed
	}
	return c.Conn.Read(p)
}

func (c *timed) Write(p []byte) (written int, _ error) {
	for piece := range slices.Chunk(p, maxWrite) {
		if err := c.SetWriteDeadline(time.Now().Add(c.patience)); err != nil {
			return written, err
		}
		n, err := c.Conn.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

// link is a connection as lines. A failure to write sticks, and shows in each
// later write and flush.
type link struct {
	raw *timed
	// secure is nil until there is TLS.
	secure *tls.Conn
	in     *bufio.Reader
	out    *bufio.Writer
	// bareLF says that the last line had no CR, as when a person types it.
	bareLF bool
}

func newLink(conn net.Conn, patience time.Duration) *link {
	raw := &timed{Conn: conn, patience: patience}
	return &link{raw: raw, in: bufio.NewReaderSize(raw, maxCommand), out: bufio.NewWriterSize(raw, maxWrite)}
}

// startTLS discards whatever was sent ahead of the handshake, which anyone on the
// way could have written.
func (l *link) startTLS(config *tls.Config) error {
	if err := l.out.Flush(); err != nil {
		return err
	}
	l.secure = tls.Server(l.raw, config)
	l.in.Reset(l.secure)
	l.out.Reset(l.secure)
	return l.secure.Handshake()
}

// readLine sends what is waiting, and returns the client's next line without its end.
func (l *link) readLine() (string, error) {
	if err := l.out.Flush(); err != nil {
		return "", broken{err}
	}
	line, err := l.in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		return "", farewell{501, fmt.Sprintf("A command may be %d bytes at most", maxCommand)}
	} else if err != nil {
		return "", broken{err}
	}
	text, proper := strings.CutSuffix(string(line[:len(line)-1]), "\r")
	l.bareLF = !proper
	return text, nil
}

// reply writes a status line, in which no text can start another.
func (l *link) reply(code int, format string, args ...any) error {
	return l.write(fmt.Sprintf("%d %s\r\n", code, oneLine(fmt.Sprintf(format, args...))))
}

func (l *link) write(text string) error {
	if _, err := l.out.WriteString(text); err != nil {
		return broken{err}
	}
	return nil
}

// close sends what is waiting. The client may be gone, so nothing here can fail.
func (l *link) close() {
	if l.out.Flush() == nil && l.secure != nil {
		l.secure.Close()
	}
	l.raw.Close()
}
