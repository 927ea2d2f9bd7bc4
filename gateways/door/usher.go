package door

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"runtime/debug"
	"sync"
	"time"
)

// Session serves one client, and closes its connection. It must return soon after
// ctx has ended.
type Session func(ctx context.Context, conn net.Conn, by Door)

// Usher is a [Gateway] that gives each client a session in a goroutine of its own.
// A session that panics takes only its own connection with it.
type Usher struct {
	protocol string
	log      *slog.Logger
	session  Session
	// ctx ends at Close, and each door and session with it.
	ctx  context.Context
	stop context.CancelFunc

	mu       sync.Mutex // keeps a session from starting while Close starts to wait
	sessions sync.WaitGroup
}

// NewUsher returns one that has no door yet. The protocol's name is for the log.
func NewUsher(protocol string, log *slog.Logger, session Session) *Usher {
	u := &Usher{protocol: protocol, log: log, session: session}
	u.ctx, u.stop = context.WithCancel(context.Background())
	return u
}

// Serve lets clients in by a door, which it closes. It returns nil once the
// usher or the door is closed.
func (u *Usher) Serve(d Door) error {
	defer d.Close()
	defer context.AfterFunc(u.ctx, func() { d.Close() })()
	for {
		switch conn, err := d.Accept(); {
		case err == nil:
			u.admit(conn, d)
		case errors.Is(err, net.ErrClosed):
			return nil
		default: // Such as a lack of file descriptors, which passes.
			u.log.Error("cannot accept a connection", "protocol", u.protocol, "error", err)
			select {
			case <-time.After(time.Second):
			case <-u.ctx.Done():
			}
		}
	}
}

func (u *Usher) admit(conn net.Conn, d Door) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.ctx.Err() != nil {
		conn.Close()
		return
	}
	u.sessions.Go(func() {
		defer func() {
			if fault := recover(); fault != nil {
				conn.Close()
				u.log.Error("panic in a connection", "protocol", u.protocol, "error", fault, "stack", string(debug.Stack()))
			}
		}()
		u.session(u.ctx, conn, d)
	})
}

// Close ends every session, and waits until they have returned.
func (u *Usher) Close() error {
	u.mu.Lock()
	u.stop()
	u.mu.Unlock()
	u.sessions.Wait()
	return nil
}
