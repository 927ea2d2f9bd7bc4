package door

import (
	"context"
	"errors"
	"fmt"
	"net"
	"testing"
)

// idle is a gateway that takes no connection. Closing it twice panics.
type idle struct{ closed chan struct{} }

func (g idle) Close() error {
	close(g.closed)
	return nil
}

func (g idle) Serve(d Door) error {
	go func() {
		<-g.closed
		d.Close()
	}()
	_, err := d.Accept()
	return err
}

func TestAHallEndsWithItsContextOrWithAnyDoor(t *testing.T) {
	for _, fail := range []bool{false, true} {
		var hall Hall
		first, second, gateway := openLocal(t, nil), openLocal(t, nil), idle{make(chan struct{})}
		hall.Add("imap", first, gateway)
		hall.Add("imaps", second, gateway)
		if want := fmt.Sprintf("imap on %s, imaps on %s", first.Addr(), second.Addr()); hall.String() != want {
			t.Errorf("got %q, want %q", &hall, want)
		}
		ctx, cancel := context.WithCancel(t.Context())
		if fail {
			first.Close()
		} else {
			cancel()
		}
		if err := hall.Serve(ctx); (err != nil) != fail {
			t.Errorf("a door failed: %v, and the hall ended with %v", fail, err)
		}
		if _, err := second.Accept(); !errors.Is(err, net.ErrClosed) {
			t.Errorf("the other door is left with %v", err)
		}
		cancel()
	}
}
