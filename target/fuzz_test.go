package target

import (
	"cmp"
	"slices"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	ft "example.org/ums/internal/formattest"
)

// fuzz seeds a decoder with the vectors that have a field of that name.
func fuzz[T any](f *testing.F, field string, use func(*T) error) {
	ft.FuzzObject(f, slices.Concat(ft.Seeds(f, "objects.txt", field), ft.Seeds(f, "items.txt", field), ft.Seeds(f, "invites.txt", field), ft.Seeds(f, "members.txt", field)), use)
}

func FuzzDescriptor(f *testing.F) {
	fuzz(f, "descriptor", func(d *Descriptor) error { return check.Err(Unlock(*d, room.Secrets)) })
}

func FuzzPolicy(f *testing.F) {
	fuzz(f, "policy", func(p *Policy) error {
		return cmp.Or((&Charter{room.Descriptor, *p}).Verify(), check.Err(room.OpenTitle(p.Title)))
	})
}

func FuzzItem(f *testing.F) {
	charter := check.Sure(room.charter(unchanged))
	fuzz(f, "item", func(i *Item) error {
		return cmp.Or(Admit(charter, *i, now), check.Err(room.Open(*i)), check.Err(room.Glance(*i)))
	})
}

// FuzzBox is what a poster can do, who seals and signs whatever they like.
func FuzzBox(f *testing.F) {
	item := alice.post(room, "x")
	context := place(item.Entry.Header)
	ft.FuzzObject(f, [][]byte{check.Sure(room.openBox(item.Entry.Box, context))}, func(box *signedBox) error {
		item.Entry.Box = check.Sure(room.sealBox(codec.Encode(box), context))
		return check.Err(room.Open(room.resign(item)))
	})
}

func FuzzGrant(f *testing.F) {
	charter := check.Sure(room.charter(unchanged))
	fuzz(f, "grant", func(g *Grant) error { return g.Verify(charter, g.Agent, now) })
}

func FuzzReceipt(f *testing.F) {
	fuzz(f, "receipt", func(r *Receipt) error { return r.Verify(bob.Public(), r.Home, Header{Target: r.Target}) })
}

func FuzzCard(f *testing.F) { fuzz(f, "card", func(c *Card) error { return c.Verify(c.Address) }) }

func FuzzJoinNotice(f *testing.F) {
	fuzz(f, "join notice", func(n *JoinNotice) error { return n.Verify(&room.Descriptor) })
}

func FuzzHandover(f *testing.F) {
	opener := bob.account.Opener()
	fuzz(f, "handover", func(h *Handover) error { return check.Err(h.Open(&room.Descriptor, opener)) })
}

func FuzzDecree(f *testing.F) {
	fuzz(f, "decree", func(d *Decree) error { return d.Verify(&room.Descriptor) })
}

func FuzzConsent(f *testing.F) {
	fuzz(f, "consent", func(c *Consent) error { return check.Err(c.Unlock()) })
}

func FuzzTitle(f *testing.F) {
	fuzz(f, "title", func(title *Title) error { return check.Err(ParseKind(string(title.Kind))) })
}

func FuzzInvite(f *testing.F) { fuzz(f, "invite", (*Invite).Check) }

func FuzzInviteLink(f *testing.F) {
	ft.FuzzText(f, ParseInvite, Invite.Link, false, check.Sure(room.Route("a.example")).Invite.Link())
}
