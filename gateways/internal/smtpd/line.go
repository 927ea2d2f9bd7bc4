package smtpd

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/emersion/go-smtp"
)

const (
	// patience is the wait for a command, and for more of a message (RFC 5321
	// section 4.5.3.2.7).
	patience = 5 * time.Minute
	// perByte is what each byte of a message adds to the time that the whole may
	// take. It turns away a sender that stays below a kilobyte a second.
	perByte = time.Millisecond
	// writeTime bounds a write, and also a TLS handshake.
	writeTime = time.Minute
	// maxCommand is four times what RFC 5321 section 4.5.3.1.4 asks for.
	maxCommand = 2048
)

var (
	errTimeout  = Refuse(421, "4.4.2", "Timed out waiting for you")
	errShutdown = Refuse(421, "4.3.2", "Shutting down; try again later")
	errLongLine = Refuse(500, "5.5.2", "That line is too long")
)

// line is a client's connection, above TLS, with buffers and a clock. Replies
// gather until it has to wait for the client (RFC 2920 section 3.2).
type line struct {
	socket    net.Conn
	listening context.Context
	in        *bufio.Reader
	out       *bufio.Writer
	// due is when the command or message now being read must be complete.
	due time.Time
	// broken is why nothing more will be read. Once framing is in doubt, the
	// rest of a message must never be taken for commands.
	broken error
}

func newLine(listening context.Context, socket net.Conn) *line {
	l := &line{socket: socket, listening: listening}
	l.in, l.out = bufio.NewReaderSize(l, 16<<10), bufio.NewWriter(l)
	return l
}

// Read fills l.in.
func (l *line) Read(p []byte) (int, error) {
	if err := l.out.Flush(); err != nil {
		return 0, l.fail(err)
	}
	// Failure to set a deadline shows in the read itself.
	_ = l.socket.SetReadDeadline(time.Now().Add(min(patience, time.Until(l.due))))
	if l.listening.Err() != nil {
		return 0, l.fail(l.farewell())
	}
	n, err := l.socket.Read(p)
	switch {
	case n > 0 || err == nil:
		return n, nil
	case l.listening.Err() != nil:
		err = l.farewell()
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = errTimeout
	}
	return 0, l.fail(err)
}

// farewell says why the server has stopped listening to this client.
func (l *line) farewell() error {
	if cause := context.Cause(l.listening); !errors.Is(cause, context.Canceled) {
		return cause
	}
	return errShutdown
}

// Write empties l.out.
func (l *line) Write(p []byte) (int, error) {
	_ = l.socket.SetWriteDeadline(time.Now().Add(writeTime))
	return l.socket.Write(p)
}

func (l *line) fail(err error) error {
	if l.broken == nil {
		l.broken = err
	}
	return l.broken
}

// over reports whether all that is left to say is why the connection ends.
func (l *line) over() bool { return l.broken != nil }

// command reads a line, which is good until the next read.
func (l *line) command() ([]byte, error) {
	if l.broken != nil {
		return nil, l.broken
	}
	text, err := l.in.ReadSlice('\n')
	if len(text) > maxCommand {
		return nil, l.fail(errLongLine)
	}
	return text, err
}

// say gives a reply of one line. An error shows at the next flush.
func (l *line) say(reply *smtp.SMTPError) {
	status := reply.EnhancedCode
	fmt.Fprintf(l.out, "%d %d.%d.%d %s\r\n", reply.Code, status[0], status[1], status[2], reply.Message)
}

// secure starts TLS. What was sent ahead of the handshake is dropped, since
// anyone on the path could have added it (RFC 3207 section 4.2).
func (l *line) secure(config *tls.Config) (*tls.ConnectionState, error) {
	if err := l.out.Flush(); err != nil {
		return nil, err
	}
	_ = l.socket.SetDeadline(time.Now().Add(writeTime))
	socket := tls.Server(l.socket, config)
	if err := socket.HandshakeContext(l.listening); err != nil {
		return nil, err
	}
	l.socket = socket
	l.in.Reset(l)
	return new(socket.ConnectionState()), nil
}

// hangUp says why, if there is something to say, and closes the connection.
func (l *line) hangUp() {
	if reply, ok := errors.AsType[*smtp.SMTPError](l.broken); ok {
		l.say(reply)
	}
	_ = l.out.Flush() // The client may be gone.
	l.socket.Close()
}
