package door

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"example.org/ums/internal/check"
)

func TestStrangersMakeWayOnlyForEachOther(t *testing.T) {
	var log journal
	h := newHouse(32) // room for four strangers, and one who is saying goodbye
	d := check.Must(Caps{h, log.logger()}.Open("127.0.0.1:0", false, nil))(t)
	defer d.Close()
	arrive := func() net.Conn {
		client := check.Must(net.Dial("tcp", d.Addr().String()))(t)
		check.Must(io.WriteString(client, "hello"))(t)
		conn := check.Must(d.Accept())(t)
		t.Cleanup(func() { client.Close(); conn.Close() })
		return conn
	}
	read := func(conn net.Conn) error {
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		return check.Err(conn.Read(make([]byte, 1)))
	}
	user, sender := arrive(), arrive()
	h.move(user.RemoteAddr(), &h.users, "alice")
	h.move(sender.RemoteAddr(), &h.busy, "a source")
	var strangers []net.Conn
	for range 6 {
		strangers = append(strangers, arrive())
	}
	check.Is(t, "the first stranger", read(strangers[0]), net.ErrClosed)
	if err := read(strangers[1]); !os.IsTimeout(err) && !errors.Is(err, net.ErrClosed) {
		t.Errorf("the second stranger reads on: %v", err)
	}
	for _, conn := range append(strangers[2:], user, sender) {
		check.OK(t, read(conn))
	}
	log.want(t, 1, "too many connections")

	for _, conn := range append(strangers, user, sender, user) {
		conn.Close()
	}
	check.Equal(t, "what is left", d.Connections()+len(h.callers)+h.strangers.Len()+h.busy.Len()+h.users.Len()+h.departed.Len(), 0)
}
