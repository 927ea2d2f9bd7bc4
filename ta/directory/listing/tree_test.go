package listing_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/directory"
	"example.org/ums/ta/directory/listing"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

type user struct {
	*uatest.Device
	t *testing.T
}

func join(t *testing.T, s *tatest.Server, name keys.Name) user {
	return user{uatest.Join(t, s, s.AddUser(name)), t}
}

// ends gives a user at each of two servers that have only a third in common.
func ends(t *testing.T) (tree tatest.Tree, alice, carol user) {
	t.Parallel()
	tree = tatest.Grow(t, []keys.Domain{"b.example", "a.example", "c.example"}).AwaitRing()
	return tree, join(t, tree[1], "alice"), join(t, tree[2], "carol")
}

// settle allows for a ring that is still forming.
func (u user) settle(name string) {
	u.t.Helper()
	u.OK(u.Flush(u.t.Context()))
	check.Eventually(u.t, name+" is in the directory", func() bool { return u.AwaitListing(u.t.Context(), name) == nil })
}

func (u user) open(name string, o ua.TargetOptions) {
	u.t.Helper()
	u.OK(check.Err(u.NewTarget(target.Blog, name, o)))
	u.settle(name)
}

func public(topic string) ua.TargetOptions {
	return ua.TargetOptions{Audience: target.Anyone, Topic: topic}
}

// finds returns the first whole answer.
func (u user) finds(words string) string {
	u.t.Helper()
	var result wire.Sightings
	check.Eventually(u.t, "the directory answers", func() bool {
		result = check.Must(u.FindTargets(u.t.Context(), words))(u.t)
		return result.Trouble == nil
	})
	var all []string
	for _, s := range result.Found {
		all = append(all, fmt.Sprintf("%s@%s %s", s.Name, s.Domain, s.Key))
	}
	return strings.Join(all, ", ")
}

func (u user) comesToFind(words, want string) {
	u.t.Helper()
	check.Eventually(u.t, fmt.Sprintf("%q finds %q", words, want), func() bool { return u.finds(words) == want })
}

func TestAListingFollowsItsTarget(t *testing.T) {
	tree, alice, carol := ends(t)
	ctx, bob := t.Context(), join(t, tree[0], "bob")
	alice.open("Birds", public("Herons"))
	alice.open("birds-org", ua.TargetOptions{Audience: target.Colleagues})
	alice.open("birds-private", ua.TargetOptions{})
	check.Equal(t, "at the far end", carol.finds("bird"), "Birds@a.example tree")
	check.Equal(t, "at a neighbour", bob.finds("HERON"), "Birds@a.example link")
	check.Equal(t, "at home", alice.finds("bird"), "Birds@a.example own")

	alice.OK(alice.SetTopic(ctx, "birds", "Wrens"))
	alice.settle("birds")
	check.Equal(t, "by the old topic", carol.finds("herons"), "")
	check.Equal(t, "the new topic", check.Must(carol.FindTargets(ctx, "birds"))(t).Found[0].Topic, "Wrens")

	alice.OK(check.Err(alice.Rotate(ctx, "birds")))
	tree[1].Restart()
	tree.AwaitRing()
	check.Equal(t, "after a rotation and a restart", carol.finds("wren"), "Birds@a.example tree")

	bob.OK(check.Err(bob.Accept(ctx, check.Must(alice.Invite(ctx, "birds", target.Rights{Post: true, Read: true}))(t), "")))
	check.Eventually(t, "he is offered it", func() bool {
		return bob.Sync(ctx) == nil && alice.Sync(ctx) == nil && alice.Transfer(ctx, "birds", bob.Address()) == nil
	})
	check.Eventually(t, "he takes it", func() bool {
		return alice.Sync(ctx) == nil && bob.Sync(ctx) == nil && bob.TakeOver(ctx, "birds") == nil
	})
	check.Eventually(t, "it is listed at his server alone", func() bool {
		return alice.Sync(ctx) == nil && bob.Sync(ctx) == nil && carol.finds("wren") == "Birds@b.example link"
	})

	bob.OK(bob.CloseTarget("birds"))
	bob.OK(bob.Flush(ctx))
	carol.comesToFind("bird", "")
}

func TestListingsCrossWhenAServerJoinsLater(t *testing.T) {
	t.Parallel()
	tree := tatest.Grow(t, []keys.Domain{"a.example", "b.example", "c.example"}).AwaitRing()
	late := tatest.Start(t, "d.example")
	bob, dave := join(t, tree[1], "bob"), join(t, late, "dave")
	bob.open("owls", public("birds"))
	dave.open("wrens", public("birds"))
	check.Equal(t, "alone", dave.finds("birds"), "wrens@d.example own")
	tatest.Under("c.example")(&late.Config)
	late.Restart()
	tatest.Connect(late, tree[2])
	dave.comesToFind("birds", "wrens@d.example own, owls@b.example tree")
	bob.comesToFind("birds", "owls@b.example own, wrens@d.example tree")

	tatest.Operate(tree[1], wire.BlockPeer, "d.example")
	check.Equal(t, "once it is blocked", bob.finds("wrens"), "")
}

func TestAMemberCannotListForAnotherOrDrownIt(t *testing.T) {
	tree, alice, carol := ends(t)
	alice.open("wrens", public("birds"))
	keeper := tree[0].Agent().Directory()
	for i := range wire.MaxSightings + 10 {
		flood := wire.PublicTarget{Domain: "b.example", Name: fmt.Sprint("birds ", i), Kind: target.Group}
		if i == 0 {
			flood.Domain = "a.example"
		}
		check.OK(t, keeper.Publish(fmt.Sprint("flood/", i), map[record.Key][]byte{listing.Space.Key("bird"): codec.Encode(flood)}, time.Hour))
	}
	for i := range wire.MaxSightings + 10 {
		check.Eventually(t, "the flood is in", func() bool { return keeper.Await(t.Context(), fmt.Sprint("flood/", i)) == nil })
	}
	found := strings.Split(carol.finds("birds"), ", ")
	check.Equal(t, "how many are shown", len(found), wire.MaxSightings)
	check.Same(t, "hers", slices.DeleteFunc(found, func(s string) bool { return !strings.Contains(s, "@a.example") }), []string{"wrens@a.example tree"})

	tatest.Operate(tree[2], wire.AddPeer, tatest.Start(t, "a.example").Agent().Link())
	check.Equal(t, "once a link gives another key", carol.finds("wrens"), "")
}

func TestAListingIsRenewedAndEndsWithItsTarget(t *testing.T) {
	t.Parallel()
	s := tatest.Start(t, "a.example")
	alice := join(t, s, "alice")
	alice.open("birds", public(""))
	alice.open("fair", ua.TargetOptions{Audience: target.Anyone, ExpireAt: time.Now().Add(time.Hour)})
	stands := func(stem string) bool {
		return len(check.Must(s.Agent().Directory().Get(t.Context(), record.Query{Key: listing.Space.Key(stem), Form: record.Signed}))(t)) > 0
	}
	check.Equal(t, "it stands", stands("fair"), true)
	s.Stop()
	s.Advance(2 * time.Hour)
	s.Restart()
	check.Eventually(t, "the expired one is withdrawn", func() bool { return !stands("fair") })
	s.Advance(24 * time.Hour)
	check.Eventually(t, "the other is renewed", func() bool { return stands("bird") })
}

func TestOneAccountHasOnlySoManyListed(t *testing.T) {
	t.Parallel()
	s := tatest.Start(t, "a.example")
	alice, bob := join(t, s, "alice"), join(t, s, "bob")
	for i := range listing.MaxPerAccount {
		alice.open(fmt.Sprint(i), public(""))
	}
	alice.OK(check.Err(alice.NewTarget(target.Blog, "owls", public("birds"))))
	alice.OK(alice.Flush(t.Context()))
	check.Is(t, "one more", alice.AwaitListing(t.Context(), "owls"), wire.TooLarge)
	bob.open("wrens", public("birds"))
	check.Equal(t, "what is found", bob.finds("birds"), "wrens@a.example own")
}

func TestOneAccountHasOnlySoMuchUnderAStem(t *testing.T) {
	t.Parallel()
	s := tatest.Start(t, "a.example")
	alice, bob := join(t, s, "alice"), join(t, s, "bob")
	for i := range listing.PerStem {
		alice.open(fmt.Sprint(i), public("birds"))
	}
	alice.OK(alice.CloseTarget("0"))
	alice.settle("0") // Its removal takes room too.
	alice.OK(check.Err(alice.NewTarget(target.Blog, "owls", public("birds"))))
	alice.OK(alice.Flush(t.Context()))
	check.Eventually(t, "she is told", func() bool { return errors.Is(alice.AwaitListing(t.Context(), "owls"), wire.TooLarge) })
	bob.open("wrens", public("birds"))
	listed := func(stem string) int {
		return len(check.Must(s.Agent().Directory().Get(t.Context(), record.Query{Key: listing.Space.Key(stem), Form: record.Signed}))(t))
	}
	check.Equal(t, "under the full stem, with his", listed("bird"), listing.PerStem)
	check.Equal(t, "under its other word", listed("owls"), 1)
}

func TestItsUsersRecordsCannotCrowdOutAServersListings(t *testing.T) {
	t.Parallel()
	s := tatest.Start(t, "a.example")
	keeper, signer := s.Agent().Directory(), keys.Secret{9}.Signer()
	const weight = 16 << 10
	for i := range directory.KeeperShare / weight {
		slot := record.Slot{Key: listing.Space.Key("bird"), Form: record.Signed, Nonce: record.NewNonce()}
		content := record.Content{Slot: slot, Value: make([]byte, weight-512), Keeper: keeper.Key()}
		check.Must(keeper.Put(t.Context(), keys.Name(fmt.Sprint("colleague", i%2)), wire.RecordOrder{Record: content.Sign(signer), TTL: time.Hour}))(t)
	}
	join(t, s, "alice").open("birds", public(""))
}
