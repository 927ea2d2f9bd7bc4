package target

import (
	"cmp"
	"slices"
	"testing"

	"example.org/ums/internal/codec"
	ft "example.org/ums/internal/formattest"
)

// fuzz seeds a decoder with the vectors that have a field of that name.
func fuzz[T any](f *testing.F, field string, use func(*T) error) {
	ft.FuzzObject(f, slices.Concat(ft.Seeds(f, "objects.txt", field), ft.Seeds(f, "items.txt", field), ft.Seeds(f, "invites.txt", field), ft.Seeds(f, "members.txt", field)), use)
}

func FuzzDescriptor(f *testing.F) {
	fuzz(f, "descriptor", func(d *Descriptor) error { return ft.Err(Unlock(*d, room.Secrets)) })
}

func FuzzPolicy(f *testing.F) {
	fuzz(f, "policy", func(p *Policy) error {
		return cmp.Or((&Charter{room.Descriptor, *p}).Verify(), ft.Err(room.OpenTitle(p.Title)))
	})
}

func FuzzItem(f *testing.F) {
	charter := ft.Must(room.charter(unchanged))
	fuzz(f, "item", func(i *Item) error { return cmp.Or(Admit(charter, *i, now), ft.Err(room.Open(*i))) })
}

// FuzzBox is what a poster can do, who seals and signs whatever they like.
func FuzzBox(f *testing.F) {
	item := alice.post(room, "x")
	context := place(item.Entry.Header)
	ft.FuzzObject(f, [][]byte{ft.Must(room.openBox(item.Entry.Box, context))}, func(box *signedBox) error {
		item.Entry.Box = ft.Must(room.sealBox(codec.Encode(box), context))
		return ft.Err(room.Open(room.resign(item)))
	})
}

func FuzzGrant(f *testing.F) {
	charter := ft.Must(room.charter(unchanged))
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
	fuzz(f, "handover", func(h *Handover) error { return ft.Err(h.Open(&room.Descriptor, opener)) })
}

func FuzzDecree(f *testing.F) {
	fuzz(f, "decree", func(d *Decree) error { return d.Verify(&room.Descriptor) })
}

func FuzzConsent(f *testing.F) {
	fuzz(f, "consent", func(c *Consent) error { return ft.Err(c.Unlock()) })
}

func FuzzTitle(f *testing.F) {
	fuzz(f, "title", func(title *Title) error { return ft.Err(ParseKind(string(title.Kind))) })
}

func FuzzInvite(f *testing.F) { fuzz(f, "invite", (*Invite).Check) }

func FuzzInviteLink(f *testing.F) {
	ft.FuzzText(f, ParseInvite, Invite.Link, false, ft.Must(room.Route("a.example")).Invite.Link())
}
