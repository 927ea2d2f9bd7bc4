package ua_test

import (
	"errors"
	"strings"
	"testing"

	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/discover/discovertest"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

func TestASharedAddressIsNotDowngraded(t *testing.T) {
	w := newWorld(t)
	net := openInternet(t, w.a)
	tatest.Operate(w.b, wire.Share, wire.Shared{Alias: wire.Alias{Name: "team"}, Members: []keys.Name{"bob"}})
	w.alice.send("Sealed", "team@b.example")
	w.bob.has(ua.Inbox, "Sealed")
	tatest.Operate(w.a, wire.RemovePeer, "b.example")
	script := join(t, w.a, must(w.alice.AddSendOnlyDevice(w.alice.ctx))(t))
	for _, d := range []*device{w.alice, script} {
		if _, err := d.submit(fromAlice, "team@b.example"); !wire.Final(err) {
			t.Errorf("got %v", err)
		}
	}
	net.carried(t)
}

func TestMailWrittenOfflineHeedsAnotherDevicesPin(t *testing.T) {
	w := newWorld(t)
	net := openInternet(t, w.a)
	phone := w.alice.another()
	w.alice.send("Sealed", w.bob.address())
	w.alice.sync()
	w.a.Stop()
	sent := phone.start("Secret", w.bob.address())
	w.a.Restart()
	tatest.Operate(w.a, wire.RemovePeer, "b.example")
	phone.reopen()
	phone.ok(phone.Flush(phone.ctx))
	phone.await(sent, nil)
	net.carried(t)
}

func TestAServerWithoutAGatewaySendsNothingUnsealed(t *testing.T) {
	w := newWorld(t)
	for to, want := range map[string]error{"carol@c.example": wire.NoAgent, "bobb@b.example": wire.NotFound, "a=b@b.example": wire.NotFound, "bob": wire.Invalid} {
		if _, err := w.alice.submit(fromAlice, to); !errors.Is(err, want) || !errors.Is(w.alice.CheckRecipient(w.alice.ctx, to), want) {
			t.Errorf("%s gave %v, want %v", to, err, want)
		}
	}
	w.alice.has(ua.Sent)
}

func TestSomeoneReachedSealedIsNotReachedUnsealed(t *testing.T) {
	w := newWorld(t)
	net := openInternet(t, w.a)
	w.alice.send("Sealed", w.bob.address())
	phone := w.alice.another()
	tatest.Operate(w.a, wire.RemovePeer, "b.example")
	for _, to := range []string{"bob@b.example", "BOB+x@b.example"} {
		if _, err := phone.submit(fromAlice, to); !wire.Final(err) || !strings.Contains(err.Error(), "ums contact unseal bob@b.example") {
			t.Errorf("%s gave %v", to, err)
		}
	}
	net.carried(t)

	w.alice.ok(errors.Join(w.alice.Unseal(w.bob.Address()), w.alice.Flush(w.alice.ctx)))
	phone.send("Unsealed", w.bob.address())
	net.carried(t, "bob@b.example")

	// Reaching him once more brings the rule back.
	w.a.Trust(w.b)
	phone.send("Sealed again", w.bob.address())
	w.bob.has(ua.Inbox, "Sealed", "Sealed again")
	tatest.Operate(w.a, wire.RemovePeer, "b.example")
	if _, err := w.alice.submit(fromAlice, w.bob.address()); !wire.Final(err) {
		t.Errorf("got %v", err)
	}
	net.carried(t, "bob@b.example")
}

func TestAFailedLookUpWaits(t *testing.T) {
	t.Parallel()
	dns := discovertest.Start(t)
	server := tatest.Start(t, "a.example", func(c *ta.Config) { c.Discover, c.Discovery = true, dns.Config() })
	net, alice := openInternet(t, server), join(t, server, server.AddUser("alice"))
	dns.Break("c.example")
	alice.ok(alice.CheckRecipient(alice.ctx, "carol@c.example"))
	sent := must(alice.submit(fromAlice, "carol@c.example"))(t)
	alice.sync()
	equal(t, "the status", sent.Status(), wire.Local)
	net.carried(t)

	dns.Withdraw("c.example")
	server.Advance(day)
	alice.delivered(sent, nil)
	net.carried(t, "carol@c.example")
}
