package ta_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
)

func TestAJoinLinkEnrolsOneDevice(t *testing.T) {
	alice := alone(t)
	first, bob := alice.server.AddUser("bob"), sample.NewPerson("bob@a.example")
	for _, request := range []wire.JoinRequest{{Token: first.Token(), Device: "laptop", Founding: bob.Founding}, alice.ticket(false)} {
		guest := newGuest(t, alice.server)
		welcome := call(guest, wire.Join, request)
		sample.Equal(t, "the certificate", welcome.Certificate.Verify(), nil)
		sample.Equal(t, "the name at a repeat", call(guest, wire.Join, request).Device, welcome.Device)
		refused(newGuest(t, alice.server), wire.Expired, wire.Join, request)
	}
	sample.Equal(t, "the second name", call(alice.client, wire.Devices, wire.Nothing{}).Devices[1].Name, "laptop-2")
}

func TestOfManyWhoRaceForALinkOneWins(t *testing.T) {
	alice := alone(t)
	request := alice.ticket(false)
	var winners atomic.Int32
	var racers sync.WaitGroup
	for range 8 {
		guest := newGuest(t, alice.server)
		racers.Go(func() {
			if _, err := wire.Join.Call(t.Context(), guest, request); err == nil {
				winners.Add(1)
			}
		})
	}
	racers.Wait()
	sample.Equal(t, "winners", winners.Load(), 1)
}

func TestJoinLinksExpireAndAreReplaced(t *testing.T) {
	alice := alone(t)
	s, bob := alice.server, sample.NewPerson("bob@a.example")
	founding := func(l wire.JoinLink) wire.JoinRequest {
		return wire.JoinRequest{Token: l.Token(), Device: "laptop", Founding: bob.Founding}
	}
	replaced, latest, further, guest := s.AddUser("bob"), s.AddUser("bob"), alice.ticket(false), newGuest(t, s)
	refused(guest, wire.Expired, wire.Join, founding(replaced))
	refused(guest, wire.Invalid, wire.Join, founding(s.AddUser("carol")))
	refused(guest, wire.Invalid, wire.Join, wire.JoinRequest{Token: latest.Token(), Device: "laptop"})
	s.Advance(24 * time.Hour)
	refused(guest, wire.Expired, wire.Join, further)
	s.Advance(6 * 24 * time.Hour)
	refused(guest, wire.Expired, wire.Join, founding(latest))
}

func TestRecoveryTakesTheRootKey(t *testing.T) {
	alice := alone(t)
	item, guest := alice.post(alice.Inbox), newGuest(t, alice.server)
	request := func(root keys.Signer, agent, device keys.Public) wire.RecoverRequest {
		return wire.RecoverRequest{Name: "alice", Device: "new", Signature: root.Sign("recovery", wire.RecoveryStatement(agent, device, "alice"))}
	}
	root, agent := alice.Root.Signer(), alice.config.ServerKey
	refused(guest, wire.Denied, wire.Recover, request(newSigner(), agent, guest.key()))
	refused(guest, wire.Denied, wire.Recover, request(root, newSigner().Public(), guest.key()))
	refused(guest, wire.Denied, wire.Recover, request(root, agent, alice.key()))
	call(guest, wire.Recover, request(root, agent, guest.key()))
	(&user{guest.in(link.Device), alice.Person}).has(item)
}

func TestARevokedDeviceIsCutOff(t *testing.T) {
	alice := alone(t)
	stolen := alice.addDevice(false)
	itsLink, live := stolen.ticket(false), check.Sure(stolen.connect())
	call(alice.client, wire.Revoke, stolen.key())

	check.Eventually(t, "its connection is cut", func() bool { return signalled(live.Done()) })
	sample.Equal(t, "a new login is refused", stolen.loginRefused(), true)
	refused(stolen.in(link.Guest), wire.Denied, wire.Standing, wire.Nothing{})
	refused(stolen.in(link.Guest), wire.Denied, wire.Join, alice.ticket(false))
	refused(newGuest(t, alice.server), wire.Expired, wire.Join, itsLink)
	alice.server.Restart()
	sample.Equal(t, "a login after a restart is refused", stolen.loginRefused(), true)
}

func TestADeviceThatRevokesItselfHearsOnlyThatAnswer(t *testing.T) {
	alice := alone(t)
	call(alice.client, wire.Revoke, alice.key())
	refused(alice.client, wire.Denied, wire.Sync, wire.SyncRequest{})
}

func TestASendOnlyDeviceSeesOnlyItsOwnOutcomes(t *testing.T) {
	alice := alone(t)
	script, hers := alice.addDevice(true), alice.post(alice.Inbox)
	its, copied := script.post(alice.Inbox), alice.Note(alice.Own, alice.now())
	call(script.client, wire.Submit, []wire.Post{alice.Own.Own(copied)})

	refused(script.client, wire.Denied, wire.Submit, []wire.Post{alice.State.Own(alice.Note(alice.State, alice.now()))})
	refused(script.client, wire.Denied, wire.Submit, []wire.Post{alice.Own.Own(alice.Own.Removal(alice.now(), copied))})
	refused(script.client, wire.NotFound, wire.Cancel, hers.Entry.ID())
	events := script.feed(true).Events
	sample.Equal(t, "its events", len(events), 1)
	sample.Equal(t, "its outcome", events[0].Outcome.Entry, its.Entry.ID())
	alice.has(hers, its, copied)
}

func TestNewsWakesADevice(t *testing.T) {
	alice, bob, _ := pair(t)
	wakes := check.Sure(check.Sure(bob.connect()).Wakes())
	item := alice.send(bob.Inbox)
	check.Eventually(t, "bob is woken", func() bool { return signalled(wakes) })
	bob.has(item)
}
