package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"example.org/ums/gateways/door"
	"example.org/ums/ta/cluster/conduit"
)

// grace is how long the clients that another node serves have to finish, once this one
// stops. It is a little more than a gateway gives mail that is about to be confirmed.
const grace = 6 * time.Second

// Port is one of a gateway, under the name of its flag.
type Port struct {
	Name string
	Door door.Door
}

// Ports are those that a node has open.
type Ports []Port

// String lists them, as in ", mx on [::]:25, web on [::]:443".
func (ports Ports) String() string {
	var text strings.Builder
	for _, p := range ports {
		fmt.Fprintf(&text, ", %s on %s", p.Name, p.Door.Addr())
	}
	return text.String()
}

// Connections counts those that are open, by the name of the port.
func (ports Ports) Connections() map[string]int {
	open := map[string]int{}
	for _, p := range ports {
		open[p.Name] = p.Door.Connections()
	}
	return open
}

// Close lets no more clients in.
func (ports Ports) Close() (err error) {
	for _, p := range ports {
		err = errors.Join(err, p.Door.Close())
	}
	return err
}

func (ports Ports) addresses() map[string]string {
	all := map[string]string{}
	for _, p := range ports {
		all[p.Name] = p.Door.Addr().String()
	}
	return all
}

// carrier is a [front.Front].
type carrier interface {
	Carry(ctx context.Context, client net.Conn, by conduit.Door, carried func()) error
}

// serve hands clients to the leader until ctx ends. Those that another node serves can
// then send no more, and it waits a while for them to have their answers.
func (ports Ports) serve(ctx context.Context, leader carrier) {
	var work sync.WaitGroup
	for _, p := range ports {
		work.Go(func() {
			for {
				client, err := p.Door.Accept()
				if err != nil {
					return // It is closed.
				}
				work.Go(func() { p.hand(ctx, client, leader) })
			}
		})
	}
	<-ctx.Done()
	_ = ports.Close() // Nothing can be done about a port that stays open until the end.
	finished, finish := context.WithTimeout(context.Background(), grace)
	go func() {
		work.Wait()
		finish()
	}()
	<-finished.Done()
}

func (p Port) hand(ctx context.Context, client net.Conn, leader carrier) {
	forget := func() bool { return false }
	err := leader.Carry(ctx, client, conduit.Door{Name: p.Name, Loopback: p.Door.Loopback}, func() {
		door.Carried(client.RemoteAddr())
		forget = context.AfterFunc(ctx, func() { _ = client.SetReadDeadline(time.Now()) })
	})
	if forget(); err != nil {
		turnAway(client, p.Name)
	}
}

// tryLater has the greetings that say so. Other ports may start with TLS, which only the
// leader can speak.
var tryLater = map[string]string{
	"mx":   "421 4.3.2 ",
	"smtp": "421 4.3.2 ",
	"imap": "* BYE [UNAVAILABLE] ",
	"nntp": "400 ",
	"irc":  "ERROR :",
}

func turnAway(client net.Conn, port string) {
	defer client.Close()
	if code, known := tryLater[port]; known && client.SetWriteDeadline(time.Now().Add(time.Second)) == nil {
		_, _ = io.WriteString(client, code+"The server is not available for now; try again later\r\n") // The client may have gone.
	}
}
