package target

import (
	"cmp"
	"encoding/hex"
	"io"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	ft "example.org/ums/internal/formattest"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

var failures = map[string]error{
	"malformed": codec.ErrMalformed, "sealed": keys.ErrOpen, "signature": keys.ErrSignature,
	"mismatch": ErrMismatch, "not retractable": ErrNotRetractable, "no grant": ErrNoGrant, "lapsed": ErrLapsed,
}

func accountOf(v ft.Vector) keys.Account {
	account, _ := check.Sure(keys.ParsePhrase(v.Text("phrase"))).Root().Account(1)
	return account
}

// targetOf makes a case's target from its seed or, lacking one, its phrase.
func targetOf(v ft.Vector) *Access {
	lifetime := check.Sure(ft.Decoded[Lifetime](v.Bytes("lifetime")))
	if v.Has("seed") {
		return New(keys.Secret(v.Bytes("seed")), lifetime)
	}
	return New(keys.Secret(accountOf(v)).Derive(keys.Label(v.Text("label")), v.Bytes("context")), lifetime)
}

// judge decodes a field, if the case has it, and holds check to "expect".
func judge[T any](v ft.Vector, field string, check func(*T) error) (judged bool) {
	v.Helper()
	if !v.Has(field) {
		return false
	}
	value, err := ft.Decoded[T](v.Bytes(field))
	if err == nil {
		err = check(&value)
	}
	v.Accepted(err, failures)
	return true
}

func TestTargetVectors(t *testing.T) {
	ft.Run(t, "targets.txt", func(v ft.Vector) {
		access := targetOf(v)
		v.WantText("id", access.ID.String())
		v.WantText("invite", check.Sure(access.Invite(keys.Domain(v.Text("home")), Rights{Post: true, Read: true})).Link())
	})
}

func TestInviteVectors(t *testing.T) {
	ft.Run(t, "invites.txt", func(v ft.Vector) {
		invite, err := ParseInvite(v.Text("link"))
		if check.Equal(v, "accepted", err == nil, v.Text("expect") == "ok"); err == nil {
			v.WantBytes("invite", codec.Encode(invite))
		}
	})
}

func TestItemVectors(t *testing.T) {
	ft.Run(t, "items.txt", func(v ft.Vector) {
		access := targetOf(v)
		check.Equal(v, "has an item", judge(v, "item", func(item *Item) error {
			if v.Has("id") {
				v.WantText("id", item.Entry.ID().String())
			}
			if v.Has("victim") {
				v.WantText("victim", item.Entry.Victims()[0].String())
			}
			if v.Has("voice") {
				secret := removalSecret(keys.NewSpeaker(keys.Certificate{}, keys.Secret(v.Bytes("voice"))), item.Entry.Header)
				check.Equal(v, "removal hash", secret.Commit("removal"), item.Entry.Pointer.RemovalHash)
			}
			if item.TISM == nil {
				return access.verify(*item)
			}
			post, err := access.Open(*item)
			if err != nil {
				return err
			}
			v.WantText("author", string(post.Author.Address))
			v.WantText("sender", string(post.Sender.Address))
			v.WantText("body", string(check.Sure(io.ReadAll(post.Body(nil)))))
			return cmp.Or(post.Author.Verify(), post.Sender.Verify())
		}), true)
	})
}

func TestObjectVectors(t *testing.T) {
	ft.Run(t, "objects.txt", func(v ft.Vector) {
		access, agent := targetOf(v), keys.Public(v.Bytes("agent key"))
		judged := judge(v, "descriptor", func(d *Descriptor) error { return check.Err(Unlock(*d, access.Secrets)) }) ||
			judge(v, "policy", func(p *Policy) error {
				if err := (&Charter{access.Descriptor, *p}).Verify(); err != nil {
					return err
				}
				hash := p.hash()
				v.WantBytes("policy hash", hash[:])
				v.WantBytes("title", codec.Encode(check.Sure(access.OpenTitle(p.Title))))
				check.Equal(v, "final", p.Final, FinalHash([]EntryID{EntryID(v.Bytes("final list"))}))
				return nil
			}) ||
			judge(v, "grant", func(g *Grant) error {
				return g.Verify(check.Sure(access.charter(unchanged)), agent, tism.Time(v.Int("now")))
			}) ||
			judge(v, "receipt", func(r *Receipt) error {
				return r.Verify(agent, keys.Domain(v.Text("home")), check.Sure(ft.Decoded[Header](v.Bytes("header"))))
			}) ||
			judge(v, "card", func(c *Card) error { return c.Verify(keys.Address(v.Text("address"))) }) ||
			judge(v, "join notice", func(n *JoinNotice) error { return n.Verify(&access.Descriptor) }) ||
			judge(v, "handover", func(h *Handover) error {
				invite, err := h.Open(&access.Descriptor, accountOf(v).Opener())
				if err == nil {
					v.WantText("successor", invite.Link())
				}
				return err
			})
		check.Equal(v, "has an object", judged, true)
	})
}

func TestMemberVectors(t *testing.T) {
	ft.Run(t, "members.txt", func(v ft.Vector) {
		access := targetOf(v)
		judged := judge(v, "decree", func(d *Decree) error {
			if err := d.Verify(&access.Descriptor); err != nil || d.Move == nil {
				return err
			}
			invite, err := d.Move.Handover.Open(&access.Descriptor, accountOf(v).Opener())
			v.WantText("successor", invite.Target.String())
			return err
		}) ||
			judge(v, "consent", func(c *Consent) error {
				next, err := c.Unlock()
				if err == nil {
					v.WantText("successor", next.ID.String())
				}
				return err
			}) ||
			judge(v, "join notice", func(n *JoinNotice) error { return n.Verify(&access.Descriptor) }) ||
			judge(v, "charter", func(c *Charter) error {
				secrets := check.Sure(ft.Decoded[Secrets](v.Bytes("secrets")))
				title, err := check.Sure(Unlock(c.Descriptor, secrets)).OpenTitle(c.Policy.Title)
				v.WantBytes("title", codec.Encode(title))
				return cmp.Or(c.Verify(), err, check.Err(title.Predecessor(access.Descriptor, c.ID())))
			}) ||
			judge(v, "lease", func(l *SealedLease) error {
				lease, err := access.OpenLease(*l, tism.Time(v.Int("now")))
				if err == nil {
					v.WantText("address", string(lease.Member.Address))
				}
				return err
			}) ||
			judge(v, "claim", func(c *Claim) error {
				return c.Verify(check.Sure(access.charter(unchanged)), keys.Address(v.Text("address")))
			})
		check.Equal(v, "has an object", judged, true)
	})
}

func TestTheEncodingOfAnEnvelopeAndAFiling(t *testing.T) {
	box := Box{
		Envelope: &Envelope{From: "a@b", To: []string{"c@d"}, Junk: true},
		Filing:   &Filing{Folder: "x", Received: 5, Zone: -3600, Flags: []string{`\Seen`}},
	}
	const want = "05a3" + "0163614062" + "028163634064" + "03f5" + "06a4" + "016178" + "0205" + "03390e0f" + "0481655c5365656e"
	if got := hex.EncodeToString(codec.Encode(box)); got != "a3015820"+strings.Repeat("00", 32)+want {
		t.Errorf("got %s", got)
	}
}
