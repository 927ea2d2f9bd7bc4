package door

import (
	"context"
	"io"
	"log/slog"
	"net"
	"testing"

	"example.org/ums/internal/check"
)

func TestAnUsherOutlivesAPanicAndWaitsForItsSessions(t *testing.T) {
	log, ended := slog.New(slog.DiscardHandler), false
	usher := NewUsher("test", log, func(ctx context.Context, conn net.Conn, _ Door) {
		first := make([]byte, 1)
		if _, err := conn.Read(first); err != nil || first[0] == '!' {
			panic("a faulty session")
		}
		defer conn.Close()
		_, err := conn.Write(first)
		<-ctx.Done()
		ended = err == nil
	})
	d := check.Must(DefaultCaps(log).Open("127.0.0.1:0", false, nil))(t)
	served := make(chan error)
	go func() { served <- usher.Serve(d) }()
	answer := func(to string) string {
		conn := check.Must(net.Dial("tcp", d.Addr().String()))(t)
		defer conn.Close()
		check.Must(io.WriteString(conn, to))(t)
		return string(check.Must(io.ReadAll(io.LimitReader(conn, 1)))(t))
	}
	check.Equal(t, "the answer of a session that panics", answer("!"), "")
	check.Equal(t, "that of the next", answer("a"), "a")
	check.OK(t, usher.Close())
	check.Equal(t, "the session has ended", ended, true)
	check.OK(t, <-served)
}
