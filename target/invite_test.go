package target

import (
	"fmt"
	"strings"
	"testing"

	ft "example.org/ums/internal/formattest"
	"example.org/ums/keys"
)

func TestAnInviteGivesItsRightsAndNoMore(t *testing.T) {
	for _, rights := range []Rights{{Post: true}, {Read: true}, {Post: true, Read: true}} {
		link := ft.Must(room.Invite("a.example", rights)).Link()
		invite := ft.Must(ParseInvite("<" + link[:70] + "\r\n " + link[70:] + ">"))
		access := ft.Must(Route{invite, room.Descriptor}.Unlock())
		ft.Equal(t, "rights", access.Rights(), rights)
		ft.Equal(t, "owner secret absent", access.Owner.IsZero(), true)
		ft.Equal(t, "secrets printed", strings.Contains(fmt.Sprintf("%+v", invite), "["), false)
		ft.Is(t, "with another descriptor", ft.Err(Route{invite, mailbox.Descriptor}.Unlock()), ErrMismatch)
	}
	ft.Is(t, "a poster invites to read", ft.Err(poster.Invite("a.example", Rights{Read: true})), ErrNotReader)
	ft.Is(t, "a reader invites to post", ft.Err(reader.Route("a.example")), ErrNotPoster)
	ft.Equal(t, "a route's rights", ft.Must(room.Route("a.example")).Invite.Secrets().Rights(), Rights{Post: true})
}

func TestAnAgentCannotChangeACard(t *testing.T) {
	inbox := ft.Must(mailbox.Route("a.example"))
	for name, c := range map[string]struct {
		change func(*Card)
		want   error
	}{
		"unchanged":     {func(*Card) {}, nil},
		"address":       {func(c *Card) { c.Address = "bob@a.example" }, ErrMismatch},
		"inbox":         {func(c *Card) { c.Inbox = ft.Must(room.Route("a.example")) }, keys.ErrSignature},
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
		ft.Is(t, name, card.Verify("alice@a.example"), c.want)
	}
}

func TestAJoinNoticeIsTheMembersOwn(t *testing.T) {
	ft.Is(t, "as signed", bob.join(room).Verify(&room.Descriptor), nil)
	ft.Is(t, "in another target", bob.join(room).Verify(&mailbox.Descriptor), ErrMismatch)
	ft.Is(t, "with another's key", room.Join(bob.Speaker, mallory.account.Opener().Recipient(), 1, false).Verify(&room.Descriptor), ErrMismatch)
	impostor := keys.NewSpeaker(bob.Certificate, mallory.account.Voice())
	ft.Is(t, "signed by another", room.Join(impostor, bob.account.Opener().Recipient(), 1, false).Verify(&room.Descriptor), keys.ErrSignature)
}

func TestAJoinNoticeProvesEachRightThatItClaims(t *testing.T) {
	for _, held := range []*Access{poster, reader} {
		notice := bob.join(held)
		ft.Is(t, "with the rights held", notice.Verify(&room.Descriptor), nil)
		ft.Equal(t, "rights", notice.Rights, held.Rights())
		greedy := Access{ID: room.ID, Secrets: room.Secrets, poster: held.poster, lister: held.lister}
		ft.Is(t, "with more", bob.join(&greedy).Verify(&room.Descriptor), keys.ErrSignature)
	}
}

func TestADecreeIsTheOwnersAndSaysOneThing(t *testing.T) {
	offer := ft.Must(room.Decree(Ruling{To: "bob@b.example", Offer: true}))
	ft.Is(t, "as signed", offer.Verify(&room.Descriptor), nil)
	ft.Is(t, "in another target", offer.Verify(&mailbox.Descriptor), ErrMismatch)
	offer.To = "mallory@b.example"
	ft.Is(t, "redirected", offer.Verify(&room.Descriptor), keys.ErrSignature)
	ft.Is(t, "by a member", ft.Err(member.Decree(Ruling{To: "bob@b.example", Offer: true})), ErrNotOwner)
	ft.Equal(t, "of nothing", ft.Err(room.Decree(Ruling{To: "bob@b.example"})) == nil, false)
	open := ft.Must(room.charter(unchanged)).Policy
	ft.Is(t, "a dismissal from an open target", ft.Must(room.Decree(Ruling{To: "bob@b.example", Dismissal: &open})).Verify(&room.Descriptor), ErrMismatch)
}

func TestOnlyReadersLearnTheOwnerFromATitle(t *testing.T) {
	sealed := ft.Must(room.SealTitle(Title{Name: "plans", Owner: "alice@a.example"}))
	ft.Equal(t, "a reader's", ft.Must(reader.OpenTitle(sealed)).Owner, "alice@a.example")
	ft.Equal(t, "a poster's", ft.Must(poster.OpenTitle(sealed)).Owner, "")
}

func TestOnlyARemainingMemberLearnsTheSuccessor(t *testing.T) {
	successor := ft.Must(mailbox.Invite("a.example", Rights{Post: true, Read: true}))
	handover := ft.Must(room.HandOver(successor, bob.join(room).Sealing))
	ft.Equal(t, "successor", ft.Must(handover.Open(&room.Descriptor, bob.account.Opener())), successor)
	ft.Is(t, "a departed member", ft.Err(handover.Open(&room.Descriptor, mallory.account.Opener())), keys.ErrOpen)
	ft.Is(t, "the old read secret", ft.Err(handover.Open(&room.Descriptor, room.opener())), keys.ErrOpen)
	ft.Is(t, "of another target", ft.Err(handover.Open(&mailbox.Descriptor, bob.account.Opener())), ErrMismatch)
	ft.Is(t, "by a member", ft.Err(member.HandOver(successor, bob.join(room).Sealing)), ErrNotOwner)
	ft.Equal(t, "of no invite", ft.Err(room.HandOver(Invite{}, bob.join(room).Sealing)) == nil, false)
}

func TestTheFinalHashIsThatOfTheUnion(t *testing.T) {
	a, b, c := entryAt(1), entryAt(2), entryAt(3)
	ft.Equal(t, "overlapping lists", FinalHash([]EntryID{c, a}, nil, []EntryID{b, c}), FinalHash([]EntryID{a, b, c}))
	ft.Equal(t, "the same without a post", FinalHash([]EntryID{a, c}) == FinalHash([]EntryID{a, b, c}), false)
}
