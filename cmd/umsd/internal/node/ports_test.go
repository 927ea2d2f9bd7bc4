package node

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"

	"example.org/ums/gateways/door"
	"example.org/ums/internal/check"
	"example.org/ums/ta/cluster/conduit"
	"example.org/ums/ta/cluster/front"
)

// leaderFunc is a carrier.
type leaderFunc func(client net.Conn, by conduit.Door, carried func()) error

func (f leaderFunc) Carry(_ context.Context, client net.Conn, by conduit.Door, carried func()) error {
	return f(client, by, carried)
}

// connect serves one port until stop, and dials it.
func connect(t *testing.T, name string, leader leaderFunc) (client net.Conn, stop func()) {
	d := check.Must(door.DefaultCaps(slog.New(slog.DiscardHandler)).Open("127.0.0.1:0", false, nil))(t)
	ctx, stop := context.WithCancel(t.Context())
	go Ports{{name, d}}.serve(ctx, leader)
	client = check.Must(net.Dial("tcp", d.Addr().String()))(t)
	t.Cleanup(func() { client.Close() })
	return client, stop
}

func TestWithoutALeaderEachProtocolSaysToTryLater(t *testing.T) {
	for name, want := range map[string]string{"mx": "421", "smtp": "421", "imap": "*", "nntp": "400", "irc": "ERROR", "imaps": "", "web": ""} {
		client, _ := connect(t, name, func(net.Conn, conduit.Door, func()) error { return front.ErrNoLeader })
		first, _, _ := strings.Cut(string(check.Must(io.ReadAll(client))(t)), " ")
		check.Equal(t, "the first word at "+name, first, want)
	}
}

func TestAStoppingFollowerLetsTheLeaderAnswer(t *testing.T) {
	client, stop := connect(t, "mx", func(client net.Conn, by conduit.Door, carried func()) error {
		defer client.Close()
		carried()
		check.Equal(t, "the door", by, conduit.Door{Name: "mx", Loopback: true})
		_, _ = io.WriteString(client, "354\n")
		_, _ = io.ReadAll(client) // The client stays, so only the stop ends this.
		return check.Err(io.WriteString(client, "250\n"))
	})
	lines := bufio.NewReader(client)
	check.Equal(t, "the first reply", check.Must(lines.ReadString('\n'))(t), "354\n")
	stop()
	check.Equal(t, "the last reply", string(check.Must(io.ReadAll(lines))(t)), "250\n")
}

func TestTheLobbyKeepsPublicClientsFromTheLoopbackDoor(t *testing.T) {
	l, public := newLobby(t.Context()), conduit.Door{Name: "imap"}
	check.OK(t, entrance{inlet: l.inlet(conduit.Door{Name: "imap", Loopback: true})}.Close())
	_, early := net.Pipe()
	go l.receive(early, public)
	check.Equal(t, "who comes in", check.Must(entrance{inlet: l.inlet(public)}.Accept())(t), early)
}

func TestADeposedLeaderWritesNothingMoreToAMailServer(t *testing.T) {
	ours, theirs := net.Pipe()
	received := make(chan []byte)
	go func() {
		all, _ := io.ReadAll(theirs)
		received <- all
	}()
	var lease error
	dial := fence(func(context.Context, string, string) (net.Conn, error) { return ours, nil }, func(context.Context) error { return lease })
	conn := check.Must(dial(t.Context(), "tcp", "mx.example:25"))(t)
	check.Must(io.WriteString(conn, "body\r\n"))(t)
	lease = errors.New("deposed")
	check.Is(t, "the last write", check.Err(io.WriteString(conn, ".\r\n")), lease)
	check.OK(t, conn.Close())
	check.Equal(t, "what arrived", string(<-received), "body\r\n")
}
