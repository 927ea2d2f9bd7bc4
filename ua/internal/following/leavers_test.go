package following_test

import (
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

func TestThePhraseTakesNoAddressFromAServerThatAnswers(t *testing.T) {
	w := newWorld(t)
	w.acquaint()
	alice, bob, link := w.Alice, w.Bob, w.C.AddUser("ally")
	move := func() (*ua.Agent, error) {
		return alice.RelocateAlone(alice.Ctx, link, alice.Phrase, func(ua.Outlook) error { return nil })
	}
	tatest.Operate(w.A, wire.DisableUser, wire.Switch{Name: "alice", Disabled: true})
	check.Equal(t, "a disabled account is refused", wire.IsDisabled(check.Err(move())), true)

	// To her device a removal looks like a server that has lost the account.
	order := wire.RemovalOrder{Name: "alice", Created: tatest.Operate(w.A, wire.Appraise, "alice").Created, DropQueued: true}
	check.Eventually(t, "the account is gone", func() bool { return tatest.Operate(w.A, wire.RemoveUser, order).Done })
	alice.Agent, alice.Server = check.Must(move())(t), w.C
	alice.Deliver("I have moved", bob.Addr())
	check.Eventually(t, "her letter has gone too", func() bool {
		alice.MustSync()
		return len(tatest.Operate(w.C, wire.Queue, nil)) == 0
	})
	bob.MustSync()
	bob.Deliver("to the new address", after)
	bob.MustSync()
	check.Same(t, "Bob's contacts", contacts(bob), []string{before + " accepted", after + " accepted"})
}
