package compose_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/discover/discovertest"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestASharedAddressIsNotDowngraded(t *testing.T) {
	w := uatest.NewWorld(t)
	net := uatest.OpenInternet(t, w.A)
	tatest.Operate(w.B, wire.Share, wire.Shared{Alias: wire.Alias{Name: "team"}, Members: []keys.Name{"bob"}})
	w.Alice.Deliver("Sealed", "team@b.example")
	w.Bob.Has(ua.Inbox, "Sealed")
	tatest.Operate(w.A, wire.RemovePeer, "b.example")
	script := uatest.Join(t, w.A, check.Must(w.Alice.AddSendOnlyDevice(w.Alice.Ctx))(t))
	for _, d := range []*uatest.Device{w.Alice, script} {
		if _, err := d.SubmitText(uatest.FromAlice, "team@b.example"); !wire.Final(err) {
			t.Errorf("got %v", err)
		}
	}
	net.Carried(t)
}

func TestMailWrittenOfflineHeedsAnotherDevicesPin(t *testing.T) {
	w := uatest.NewWorld(t)
	net := uatest.OpenInternet(t, w.A)
	phone := w.Alice.Another()
	w.Alice.Deliver("Sealed", w.Bob.Addr())
	w.Alice.MustSync()
	// Before the restart, or the look-up could share a connection that the server is just making.
	tatest.Operate(w.A, wire.RemovePeer, "b.example")
	w.A.Stop()
	sent := phone.Start("Secret", w.Bob.Addr())
	w.A.Restart()
	phone.Reopen()
	phone.OK(phone.Flush(phone.Ctx))
	check.Equal(t, "the mail", phone.MustAwait(sent, nil).Deliveries[0].Status, wire.Failed)
	net.Carried(t)
}

func TestAServerWithoutAGatewaySendsNothingUnsealed(t *testing.T) {
	w := uatest.NewWorld(t)
	for to, want := range map[string]error{"carol@c.example": wire.NoAgent, "bobb@b.example": wire.NotFound, "a=b@b.example": wire.NotFound, "bob": wire.Invalid} {
		if _, err := w.Alice.SubmitText(uatest.FromAlice, to); !errors.Is(err, want) || !errors.Is(w.Alice.CheckRecipient(w.Alice.Ctx, to), want) {
			t.Errorf("%s gave %v, want %v", to, err, want)
		}
	}
	w.Alice.Has(ua.Sent)
}

func TestSomeoneReachedSealedIsNotReachedUnsealed(t *testing.T) {
	w := uatest.NewWorld(t)
	net := uatest.OpenInternet(t, w.A)
	w.Alice.Deliver("Sealed", w.Bob.Addr())
	phone := w.Alice.Another()
	tatest.Operate(w.A, wire.RemovePeer, "b.example")
	for _, to := range []string{"bob@b.example", "BOB+x@b.example"} {
		if _, err := phone.SubmitText(uatest.FromAlice, to); !wire.Final(err) || !strings.Contains(err.Error(), "ums contact unseal bob@b.example") {
			t.Errorf("%s gave %v", to, err)
		}
	}
	net.Carried(t)

	w.Alice.OK(errors.Join(w.Alice.Unseal(w.Bob.Address()), w.Alice.Flush(w.Alice.Ctx)))
	phone.Deliver("Unsealed", w.Bob.Addr())
	net.Carried(t, "bob@b.example")

	// Reaching him once more brings the rule back.
	w.A.Trust(w.B)
	phone.Deliver("Sealed again", w.Bob.Addr())
	w.Bob.Has(ua.Inbox, "Sealed", "Sealed again")
	tatest.Operate(w.A, wire.RemovePeer, "b.example")
	if _, err := w.Alice.SubmitText(uatest.FromAlice, w.Bob.Addr()); !wire.Final(err) {
		t.Errorf("got %v", err)
	}
	net.Carried(t, "bob@b.example")
}

func TestAFailedLookUpWaits(t *testing.T) {
	t.Parallel()
	dns := discovertest.Start(t)
	server := tatest.Start(t, "a.example", func(c *ta.Config) { c.Discover, c.Discovery = true, dns.Config() })
	net, alice := uatest.OpenInternet(t, server), uatest.Join(t, server, server.AddUser("alice"))
	dns.Break("c.example")
	alice.OK(alice.CheckRecipient(alice.Ctx, "carol@c.example"))
	sent := check.Must(alice.SubmitText(uatest.FromAlice, "carol@c.example"))(t)
	alice.MustSync()
	check.Equal(t, "the status", sent.Status(), wire.Local)
	net.Carried(t)

	dns.Withdraw("c.example")
	server.Advance(24 * time.Hour)
	alice.Delivered(sent, nil)
	net.Carried(t, "carol@c.example")
}
