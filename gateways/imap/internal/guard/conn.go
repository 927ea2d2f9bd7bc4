// Package guard stands between an IMAP client and go-imap's server, above TLS.
//
// The library loses its place in the stream when it refuses a command that has
// a literal, and would run the literal's lines as commands. So the guard does
// the framing. It gives the library one whole command at a time, as one line
// (only the message of an APPEND follows as a literal), and nothing more until
// it has seen the tagged reply. Between two commands it is free to answer those
// that the library lacks: STARTTLS, ID and the QUOTA family.
//
// On the way out it mends a few kinds of line, and never touches a literal.
package guard

import (
	"bufio"
	"crypto/tls"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/emersion/go-imap/v2"

	"example.org/ums/gateways/door"
)

const (
	// LoginTime is what a client has from connecting to being logged in.
	LoginTime = 3 * time.Minute
	// MaxSilence ends a login. RFC 9051 section 5.4 asks for 30 minutes at least.
	MaxSilence = 35 * time.Minute
	// MaxStall ends a connection whose client has stopped reading.
	MaxStall = 5 * time.Minute

	farewellTime = time.Second
	bufferSize   = 16 << 10
)

// Config is what a guard needs to know of its server.
type Config struct {
	Door door.Door
	// Capabilities are announced in place of the library's. The guard adds its
	// own, and those for logging in.
	Capabilities []string
	Mechanisms   []string
	// MaxMessage bounds the literal of an APPEND.
	MaxMessage int64
	// Quota is asked only after a login. It fails with an *imap.Error.
	Quota func() (Quota, error)
}

// Conn is a connection as the library gets to see it. Read, and the methods
// that say so, are for the goroutine that runs commands; the rest are for any.
type Conn struct {
	// Conn is the bare connection, below TLS.
	net.Conn
	config  Config
	loginBy time.Time
	ended   atomic.Bool
	in      input

	mu     sync.Mutex // guards what follows
	stream net.Conn   // with TLS, if there is any
	out    output
	state  state
}

// state is what the guard has learnt of the dialogue.
type state struct {
	secure   bool // TLS is on
	loggedIn bool
	utf8     bool // the names of folders are UTF-8, and not modified UTF-7
	// tag and name are those of the command that awaits its reply, if any does.
	tag, name string
	// asked says that the library has asked the client for one more line.
	asked bool
	// saves says that the command is a search only for the sake of "$".
	saves bool
	// code is for the command's reply, if that is OK.
	code imap.ResponseCode
}

// New guards a connection that has just been accepted.
func New(conn net.Conn, config Config) *Conn {
	c := &Conn{Conn: conn, config: config, loginBy: time.Now().Add(LoginTime)}
	c.attach(config.Door.Implicit)
	return c
}

// attach starts afresh on the bare connection, forgetting what was read ahead.
func (c *Conn) attach(secure bool) {
	c.stream, c.state.secure = c.Conn, secure
	if secure {
		c.stream = tls.Server(c.Conn, c.config.Door.TLS)
	}
	// A write may start the handshake, which reads. Failure shows then.
	_ = c.Conn.SetReadDeadline(c.loginBy)
	c.in = input{Reader: bufio.NewReader(timed{c})}
	c.out = output{Writer: bufio.NewWriterSize(timed{c}, bufferSize)}
}

func (c *Conn) now() state {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state
}

// Command returns the name of the command in progress, in capitals.
func (c *Conn) Command() string { return c.now().name }

// Ended reports whether the connection has.
func (c *Conn) Ended() bool { return c.ended.Load() }

// Bye ends the connection, and says why unless a response is half written. It
// returns within a moment, even if the client does not read.
func (c *Conn) Bye(why string) { c.end("* BYE " + why + "\r\n") }

// Close ends the connection, after what has been written.
func (c *Conn) Close() error {
	c.end("")
	return nil
}

func (c *Conn) end(farewell string) {
	if c.ended.Swap(true) {
		return
	}
	defer time.AfterFunc(farewellTime, func() { c.Conn.Close() }).Stop()
	c.mu.Lock()
	defer c.mu.Unlock()
	// The client may be gone already, and then nobody is left to tell.
	if !c.out.within {
		_, _ = c.out.WriteString(farewell)
	}
	_ = c.out.Flush()
	c.stream.Close()
}

// SetReadDeadline does nothing. The library would allow a message five minutes
// whatever its size, where the guard only asks for progress.
func (*Conn) SetReadDeadline(time.Time) error { return nil }

// SetWriteDeadline does nothing, for the same reason.
func (*Conn) SetWriteDeadline(time.Time) error { return nil }

// timed is the stream, with a deadline for each read and write.
type timed struct{ c *Conn }

func (t timed) Read(p []byte) (int, error) {
	if err := t.c.Conn.SetReadDeadline(t.c.deadline(t.c.now(), MaxSilence)); err != nil {
		return 0, err
	}
	return t.c.stream.Read(p)
}

// Write is called with the mutex held.
func (t timed) Write(p []byte) (int, error) {
	deadline := t.c.deadline(t.c.state, MaxStall).Add(farewellTime)
	if err := t.c.Conn.SetWriteDeadline(deadline); err != nil {
		return 0, err
	}
	return t.c.stream.Write(p)
}

func (c *Conn) deadline(s state, patience time.Duration) time.Time {
	if !s.loggedIn {
		return c.loginBy
	}
	return time.Now().Add(patience)
}
