package ta_test

import (
	"errors"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
)

func (u *user) dial() wire.Line {
	line := check.Sure(u.server.Dial(u.key()))
	u.t.Cleanup(line.Close)
	return line
}

func TestEveryLocalLineOfAnAccountIsWoken(t *testing.T) {
	alice := alone(t)
	bob := join(t, alice.server, "bob")
	first, second, others := check.Sure(alice.dial().Wakes()), check.Sure(alice.dial().Wakes()), check.Sure(bob.dial().Wakes())
	alice.dial().Close()
	for range 2 {
		// A wake is sent before its commit is confirmed.
		call(alice.client, wire.Submit, []wire.Post{alice.Own.Own(alice.Note(alice.Own, alice.now()))})
		sample.Equal(t, "woken", [3]bool{signalled(first), signalled(second), signalled(others)}, [3]bool{true, true, false})
	}
}

func TestALocalLineDies(t *testing.T) {
	alice := alone(t)
	phone := alice.addDevice(false)
	closed, revoked, stopped := alice.dial(), phone.dial(), alice.dial()
	dead := func(what string, line wire.Line) {
		t.Helper()
		_, err := wire.Sync.Call(t.Context(), line, wire.SyncRequest{})
		sample.Equal(t, what, signalled(line.Done()) && errors.Is(err, link.ErrClosed), true)
	}
	closed.Close()
	dead("once closed", closed)

	check.Sure(wire.Revoke.Call(t.Context(), revoked, phone.key()))
	dead("once revoked", revoked)
	for _, key := range []keys.Public{phone.key(), newSigner().Public()} {
		_, err := alice.server.Dial(key)
		sample.Equal(t, "dialling with a key that is not admitted", sample.KindOf(err), wire.Denied)
	}

	check.Sure(wire.Sync.Call(t.Context(), stopped, wire.SyncRequest{}))
	agent := alice.server.Agent()
	alice.server.Stop()
	dead("once the server has stopped", stopped)
	_, err := agent.Dial(alice.key())
	sample.Equal(t, "dialling then", errors.Is(err, link.ErrClosed), true)
}
