package target

import (
	"fmt"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
)

func TestAnInviteGivesItsRightsAndNoMore(t *testing.T) {
	for _, rights := range []Rights{{Post: true}, {Read: true}, {Post: true, Read: true}} {
		link := check.Sure(room.Invite("a.example", rights)).Link()
		invite := check.Sure(ParseInvite("<" + link[:70] + "\r\n " + link[70:] + ">"))
		access := check.Sure(Route{invite, room.Descriptor}.Unlock())
		check.Equal(t, "rights", access.Rights(), rights)
		check.Equal(t, "owner secret absent", access.Owner.IsZero(), true)
		check.Equal(t, "secrets printed", strings.Contains(fmt.Sprintf("%+v", invite), "["), false)
		check.Is(t, "with another descriptor", check.Err(Route{invite, mailbox.Descriptor}.Unlock()), ErrMismatch)
	}
	check.Is(t, "a poster invites to read", check.Err(poster.Invite("a.example", Rights{Read: true})), ErrNotReader)
	check.Is(t, "a reader invites to post", check.Err(reader.Route("a.example")), ErrNotPoster)
	check.Equal(t, "a route's rights", check.Sure(room.Route("a.example")).Invite.Secrets().Rights(), Rights{Post: true})
}

func TestAnAgentCannotChangeACard(t *testing.T) {
	inbox := check.Sure(mailbox.Route("a.example"))
	for name, c := range map[string]struct {
		change func(*Card)
		want   error
	}{
		"unchanged":     {func(*Card) {}, nil},
		"address":       {func(c *Card) { c.Address = "bob@a.example" }, ErrMismatch},
		"inbox":         {func(c *Card) { c.Inbox = check.Sure(room.Route("a.example")) }, keys.ErrSignature},
		"inbox's home":  {func(c *Card) { c.Inbox.Invite.Home = "m.example" }, keys.ErrSignature},
		"inbox's keys":  {func(c *Card) { c.Inbox.Descriptor = room.Descriptor }, ErrMismatch},
		"a read secret": {func(c *Card) { c.Inbox.Invite.Read = mailbox.Read }, ErrMismatch},
		"sealing key":   {func(c *Card) { c.Sealing = mallory.account.Opener().Recipient() }, ErrMismatch},
		"its own keys behind the root": {func(c *Card) {
			identity := mallory.Certificate.Identity
			identity.Root = c.Identity.Root
			*c = NewCard(c.Address, mallory.account, identity, inbox)
		}, keys.ErrSignature},
	} {
		card := NewCard("alice@a.example", alice.account, alice.Certificate.Identity, inbox)
		c.change(&card)
		check.Is(t, name, card.Verify("alice@a.example"), c.want)
	}
}

func TestAJoinNoticeIsTheMembersOwn(t *testing.T) {
	check.Is(t, "as signed", bob.join(room).Verify(&room.Descriptor), nil)
	check.Is(t, "in another target", bob.join(room).Verify(&mailbox.Descriptor), ErrMismatch)
	check.Is(t, "with another's key", room.Join(bob.Speaker, mallory.account.Opener().Recipient(), 1, false).Verify(&room.Descriptor), ErrMismatch)
	impostor := keys.NewSpeaker(bob.Certificate, mallory.account.Voice())
	check.Is(t, "signed by another", room.Join(impostor, bob.account.Opener().Recipient(), 1, false).Verify(&room.Descriptor), keys.ErrSignature)
}

func TestAJoinNoticeProvesEachRightThatItClaims(t *testing.T) {
	for _, held := range []*Access{poster, reader} {
		notice := bob.join(held)
		check.Is(t, "with the rights held", notice.Verify(&room.Descriptor), nil)
		check.Equal(t, "rights", notice.Rights, held.Rights())
		greedy := Access{ID: room.ID, Secrets: room.Secrets, poster: held.poster, lister: held.lister}
		check.Is(t, "with more", bob.join(&greedy).Verify(&room.Descriptor), keys.ErrSignature)
	}
}

func TestADecreeIsTheOwnersAndSaysOneThing(t *testing.T) {
	offer := check.Sure(room.Decree(Ruling{To: "bob@b.example", Offer: true}))
	check.Is(t, "as signed", offer.Verify(&room.Descriptor), nil)
	check.Is(t, "in another target", offer.Verify(&mailbox.Descriptor), ErrMismatch)
	offer.To = "mallory@b.example"
	check.Is(t, "redirected", offer.Verify(&room.Descriptor), keys.ErrSignature)
	check.Is(t, "by a member", check.Err(member.Decree(Ruling{To: "bob@b.example", Offer: true})), ErrNotOwner)
	check.Equal(t, "of nothing", check.Err(room.Decree(Ruling{To: "bob@b.example"})) == nil, false)
	open := check.Sure(room.charter(unchanged)).Policy
	check.Is(t, "a dismissal from an open target", check.Sure(room.Decree(Ruling{To: "bob@b.example", Dismissal: &open})).Verify(&room.Descriptor), ErrMismatch)
}

func TestOnlyReadersLearnTheOwnerFromATitle(t *testing.T) {
	sealed := check.Sure(room.SealTitle(Title{Name: "plans", Owner: "alice@a.example"}))
	check.Equal(t, "a reader's", check.Sure(reader.OpenTitle(sealed)).Owner, "alice@a.example")
	check.Equal(t, "a poster's", check.Sure(poster.OpenTitle(sealed)).Owner, "")
}

func TestOnlyARemainingMemberLearnsTheSuccessor(t *testing.T) {
	successor := check.Sure(mailbox.Invite("a.example", Rights{Post: true, Read: true}))
	handover := check.Sure(room.HandOver(successor, bob.join(room).Sealing))
	check.Equal(t, "successor", check.Sure(handover.Open(&room.Descriptor, bob.account.Opener())), successor)
	check.Is(t, "a departed member", check.Err(handover.Open(&room.Descriptor, mallory.account.Opener())), keys.ErrOpen)
	check.Is(t, "the old read secret", check.Err(handover.Open(&room.Descriptor, room.opener())), keys.ErrOpen)
	check.Is(t, "of another target", check.Err(handover.Open(&mailbox.Descriptor, bob.account.Opener())), ErrMismatch)
	check.Is(t, "by a member", check.Err(member.HandOver(successor, bob.join(room).Sealing)), ErrNotOwner)
	check.Equal(t, "of no invite", check.Err(room.HandOver(Invite{}, bob.join(room).Sealing)) == nil, false)
}

func TestTheFinalHashIsThatOfTheUnion(t *testing.T) {
	a, b, c := entryAt(1), entryAt(2), entryAt(3)
	check.Equal(t, "overlapping lists", FinalHash([]EntryID{c, a}, nil, []EntryID{b, c}), FinalHash([]EntryID{a, b, c}))
	check.Equal(t, "the same without a post", FinalHash([]EntryID{a, c}) == FinalHash([]EntryID{a, b, c}), false)
}
