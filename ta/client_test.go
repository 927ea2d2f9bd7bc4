package ta_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"example.org/ums/contentlist"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// client is a key in one lane of a server. It logs in again when it must.
type client struct {
	t      *testing.T
	server *tatest.Server
	config link.Config

	mu   sync.Mutex // guards conn
	conn *link.Conn
}

func newClient(t *testing.T, s *tatest.Server, lane link.Lane, signer keys.Signer) *client {
	config := link.Config{Address: s.Door.Address(), ServerKey: s.Agent().Link().Key, Signer: signer, Lane: lane}
	return &client{t: t, server: s, config: config}
}

func newSigner() keys.Signer { return keys.NewSecret().Signer() }

func newGuest(t *testing.T, s *tatest.Server) *client {
	return newClient(t, s, link.Guest, newSigner())
}

// in returns the same key in another lane, or on a new connection.
func (c *client) in(lane link.Lane) *client { return newClient(c.t, c.server, lane, c.config.Signer) }

func (c *client) key() keys.Public { return c.config.Signer.Public() }

func (c *client) now() tism.Time { return tism.At(c.server.Now()) }

func (c *client) connect() (*link.Conn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn == nil || signalled(c.conn.Done()) {
		conn, err := link.Dial(c.t.Context(), c.config)
		if err != nil {
			return nil, err
		}
		c.t.Cleanup(conn.Close)
		c.conn = conn
	}
	return c.conn, nil
}

// hangUp forgets a connection that may be dead without knowing it yet.
func (c *client) hangUp() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.conn = nil
}

func (c *client) Request(ctx context.Context, op string, body []byte) ([]byte, error) {
	conn, err := c.connect()
	if err != nil {
		return nil, err
	}
	return conn.Request(ctx, op, body)
}

func (c *client) loginRefused() bool {
	_, err := c.in(c.config.Lane).connect()
	return errors.Is(err, link.ErrRefused)
}

func signalled(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// call makes a request that must succeed.
func call[Q, R any](c *client, op wire.Op[Q, R], request Q) R {
	c.t.Helper()
	reply, err := op.Call(c.t.Context(), c, request)
	if err != nil {
		c.t.Fatalf("%s: %v", op.Name, err)
	}
	return reply
}

// refused makes a request that must fail with an error of some kind.
func refused[Q, R any](c *client, kind wire.Kind, op wire.Op[Q, R], request Q) {
	c.t.Helper()
	if _, err := op.Call(c.t.Context(), c, request); sample.KindOf(err) != kind {
		c.t.Fatalf("%s: got %v (%s), want %s", op.Name, err, sample.KindOf(err), kind)
	}
}

// list returns a whole list as the client is shown it.
func (c *client) list(t *sample.Target, listing wire.Listing) (ids []target.EntryID, err error) {
	empty := func(f func(*contentlist.List) error) error { return f(contentlist.Open(contentlist.Memory{})) }
	listing.Target = t.ID
	_, err = wire.Pull(c.t.Context(), c, listing, &t.Descriptor, c.now(), empty, func(items []target.Item) error {
		ids = append(ids, sample.IDs(items...)...)
		return nil
	})
	return ids, err
}

// lists checks that the client is shown exactly these items.
func (c *client) lists(t *sample.Target, listing wire.Listing, want ...target.Item) {
	c.t.Helper()
	ids, err := c.list(t, listing)
	sample.Equal(c.t, "listing", err, nil)
	sample.SameIDs(c.t, "the list", ids, want...)
}

// cannotList checks that both ways to read a list are denied to the client.
func (c *client) cannotList(t *sample.Target, listing wire.Listing, known target.Item) {
	c.t.Helper()
	_, err := c.list(t, listing)
	sample.Equal(c.t, "comparing", sample.KindOf(err), wire.Denied)
	listing.Target = t.ID
	refused(c, wire.Denied, wire.Fetch, wire.FetchRequest{Listing: listing, Entries: sample.IDs(known)})
}
