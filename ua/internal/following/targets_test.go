package following_test

import (
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestAMemberWhoMovesKeepsOneSeat(t *testing.T) {
	for _, kicked := range []keys.Address{before, after} {
		t.Run(string(kicked), func(t *testing.T) {
			w := newWorld(t)
			alice, bob, dave := w.Alice, w.Bob, w.join(w.B, "dave")
			invite := bob.Convene(target.Room, "ops", ua.TargetOptions{}, alice)
			bob.Convene(target.Blog, "diary", ua.TargetOptions{}, alice)
			awaitMembers(bob, "ops", before, "bob@b.example*")
			awaitMembers(bob, "diary", before, "bob@b.example*")
			alice.RelocateTo(w.C, "ally")
			awaitMembers(bob, "diary", after, "bob@b.example*")
			// A newcomer meets both of her notices at once.
			check.Must(dave.Accept(dave.Ctx, invite, ""))(t)
			for _, d := range []*uatest.Device{dave, bob, alice} {
				awaitMembers(d, "ops", after, "bob@b.example*", "dave@b.example")
			}

			w.A.Stop()
			for _, name := range []string{"ops", "diary"} {
				check.Equal(t, "who was not reached", len(check.Must(bob.Rotate(bob.Ctx, name))(t).Unreached), 0)
				bob.Deliver("new keys", name)
			}
			alice.AwaitSubjects("ops", "new keys")
			alice.AwaitSubjects("diary", "new keys")

			check.Equal(t, "who stays", len(check.Must(bob.Kick(bob.Ctx, "ops", kicked))(t).Members), 2)
			bob.Deliver("without her", "ops")
			dave.AwaitSubjects("ops", "new keys", "without her")
			awaitMembers(dave, "ops", "bob@b.example*", "dave@b.example")
			check.Eventually(t, "she knows", func() bool {
				alice.MustSync()
				return check.Must(alice.Target(alice.Ctx, "ops"))(t).Removed
			})
			alice.AwaitSubjects("ops", "new keys")
		})
	}
}

func TestAnOwnerWhoMovesIsStillTheOwner(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.Alice, w.Bob
	alice.Convene(target.Room, "ops", ua.TargetOptions{}, bob)
	blog := alice.Convene(target.Blog, "diary", ua.TargetOptions{})
	awaitMembers(alice, "ops", before+"*", "bob@b.example")
	alice.RelocateTo(w.C, "ally")
	awaitMembers(bob, "ops", after+"*", "bob@b.example")
	check.Must(bob.Accept(bob.Ctx, blog, ""))(t)
	awaitMembers(bob, "ops", after+"*", "bob@b.example")
	awaitMembers(alice, "diary", after+"*", "bob@b.example")
	check.Equal(t, "the blog's owner", check.Must(bob.Target(bob.Ctx, "diary"))(t).OwnedBy, after)

	w.A.Stop()
	check.Must(alice.Rotate(alice.Ctx, "ops"))(t)
	alice.Deliver("new keys", "ops")
	bob.AwaitSubjects("ops", "new keys")
	awaitMembers(bob, "ops", after+"*", "bob@b.example")
	wantVerified(bob, "ops")
}

func TestAnOfferOfATargetFollowsItsHeir(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.Alice, w.Bob
	bob.Convene(target.Room, "ops", ua.TargetOptions{}, alice)
	awaitMembers(bob, "ops", before, "bob@b.example*")
	bob.OK(bob.Transfer(bob.Ctx, "ops", before))
	alice.RelocateTo(w.C, "ally")
	check.Eventually(t, "she has the offer", func() bool { return alice.Sync(alice.Ctx) == nil && alice.TakeOver(alice.Ctx, "ops") == nil })
	check.Eventually(t, "it is hers", func() bool {
		bob.MustSync()
		alice.MustSync()
		return check.Must(alice.Target(alice.Ctx, "ops"))(t).Owner
	})
	awaitMembers(bob, "ops", after+"*", "bob@b.example")
}
