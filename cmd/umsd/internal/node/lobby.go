package node

import (
	"context"
	"net"
	"sync"
	"time"

	"example.org/ums/ta/cluster/conduit"
)

// maxWait is how long a client waits for a gateway to open. A newer node may have a
// kind of port for which this one has none.
const maxWait = 10 * time.Second

// lobby is where the clients of all nodes meet the gateways of one term.
type lobby struct {
	term context.Context

	mu     sync.Mutex // guards inlets
	inlets map[conduit.Door]*inlet
}

// inlet has the clients of one kind of port.
type inlet struct {
	clients chan net.Conn
	open    context.Context
	shut    context.CancelFunc
}

func newLobby(term context.Context) *lobby {
	return &lobby{term: term, inlets: map[conduit.Door]*inlet{}}
}

// inlet makes one at first mention, as a client may come before its gateway.
func (l *lobby) inlet(by conduit.Door) *inlet {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.inlets[by] == nil {
		i := &inlet{clients: make(chan net.Conn)}
		i.open, i.shut = context.WithCancel(context.Background())
		l.inlets[by] = i
	}
	return l.inlets[by]
}

func (l *lobby) receive(client net.Conn, by conduit.Door) {
	i := l.inlet(by)
	select {
	case i.clients <- client:
		return
	case <-i.open.Done():
	case <-l.term.Done():
	case <-time.After(maxWait):
	}
	turnAway(client, by.Name)
}

// entrance is an inlet as a [net.Listener].
type entrance struct {
	*inlet
	address net.Addr
}

func (e entrance) Accept() (net.Conn, error) {
	select {
	case client := <-e.clients:
		return client, nil
	case <-e.open.Done():
		return nil, net.ErrClosed
	}
}

func (e entrance) Close() error {
	e.shut()
	return nil
}

func (e entrance) Addr() net.Addr { return e.address }
