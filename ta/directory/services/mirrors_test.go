package services_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

const mebi = 1 << 20

func offering(total, each int64) func(*ta.Config) {
	return func(c *ta.Config) { c.Offer = wire.MirrorOffer{Total: total, Each: each} }
}

type user struct {
	*uatest.Device
	t *testing.T
}

func join(t *testing.T, s *tatest.Server) user { return user{uatest.Join(t, s, s.AddUser("user")), t} }

func (u user) comesToPick(want ...keys.Domain) {
	u.t.Helper()
	check.Eventually(u.t, fmt.Sprint(u.Addr(), " picks ", want), func() bool {
		picks, _ := u.PickMirrors(u.t.Context(), len(want))
		var got []keys.Domain
		for _, p := range picks {
			got = append(got, p.Domain)
		}
		slices.Sort(got)
		return slices.Equal(got, want)
	})
}

func (u user) comesToBeRefused(says string, count int, except ...keys.Domain) {
	u.t.Helper()
	check.Eventually(u.t, "the refusal says "+says, func() bool {
		_, err := u.PickMirrors(u.t.Context(), count, except...)
		return errors.Is(err, wire.NotFound) && strings.Contains(err.Error(), says)
	})
}

// mirror makes a target that needs a mirror's signature, and returns that mirror's answer.
func (u user) mirror(name string, at keys.Domain) (trouble *wire.Error) {
	u.t.Helper()
	u.OK(check.Err(u.NewTarget(target.Group, name, ua.TargetOptions{Mirrors: []keys.Domain{at}, Quorum: 2})))
	u.OK(u.Flush(u.t.Context()))
	check.Eventually(u.t, "the mirror answers", func() bool {
		homes := check.Must(u.Canvass(u.t.Context(), name))(u.t)
		trouble = homes[slices.IndexFunc(homes, func(h wire.Heeding) bool { return h.Domain == at })].Trouble
		return trouble == nil || trouble.Kind != wire.Unavailable
	})
	return trouble
}

func (u user) post(size int) (ua.Outgoing, error) {
	return u.Send(u.t.Context(), ua.Draft{To: []string{"room"}, Attachments: uatest.Attach("noise", uatest.Noise(size))})
}

func TestOnlyThoseWhoOfferAndAcceptArePicked(t *testing.T) {
	t.Parallel()
	a := tatest.Start(t, "a.example", offering(8*mebi, 2*mebi))
	b, _ := a.StartChild("b.example")
	c, _ := b.StartChild("c.example", offering(8*mebi, 2*mebi))
	d, _ := b.StartChild("d.example", offering(8*mebi, 2*mebi))
	tatest.Tree{a, b, c, d}.Await()
	alice := join(t, a)
	alice.comesToPick("c.example", "d.example")
	alice.comesToBeRefused("3 mirrors are wanted, and there is space on offer only at", 3)
	alice.comesToBeRefused("`umsd serve --offer-mirror 20GiB`", 1, "c.example", "d.example")
	check.Is(t, "past the limit", check.Err(alice.PickMirrors(t.Context(), target.MaxMirrors+1)), wire.Invalid)

	check.Equal(t, "the trouble", alice.mirror("room", "c.example"), nil)
	check.Equal(t, "the targets that are shed", tatest.Operate(c, wire.Shed, wire.ShedRequest{Domain: "a.example"}), 1)
	alice.comesToBeRefused("c.example does not mirror for a.example", 2)

	d.Config.Offer = wire.MirrorOffer{}
	d.Restart()
	check.Eventually(t, "a server that no longer offers is not even asked", func() bool {
		_, err := alice.PickMirrors(t.Context(), 1, "c.example")
		return errors.Is(err, wire.NotFound) && !strings.Contains(err.Error(), "d.example")
	})
	check.Is(t, "naming it", alice.mirror("other", "d.example"), wire.Denied)
}

func TestStrangersAreBoundedEachAndInAll(t *testing.T) {
	t.Parallel()
	hub := tatest.Start(t, "hub.example")
	a, _ := hub.StartChild("a.example")
	b, _ := hub.StartChild("b.example")
	m, _ := hub.StartChild("m.example", offering(3*mebi, 2*mebi))
	tatest.Tree{hub, a, b, m}.Await()
	alice, bob, linked := join(t, a), join(t, b), join(t, hub)
	const size = 1100 << 10 // It is a third more as mail.
	waits := func(u user, s *tatest.Server, size int) {
		u.OK(check.Err(u.post(size)))
		u.OK(u.Flush(t.Context()))
		check.Eventually(t, "the post waits for room", func() bool {
			return slices.ContainsFunc(tatest.Operate(s, wire.Queue, nil), func(w wire.Waiting) bool { return w.Reason != nil && w.Reason.Kind == wire.Full })
		})
	}
	for _, u := range []user{alice, bob, linked} {
		check.Equal(t, "the trouble", u.mirror("room", "m.example"), nil)
	}
	alice.Delivered(alice.post(size))
	alice.comesToBeRefused("no room left", 1)
	waits(alice, a, size)
	waits(bob, b, size*5/4) // That would fit his own part.
	linked.Delivered(linked.post(2 * size))

	var taken int64
	for _, p := range tatest.Operate(m, wire.Peers, "") {
		if !p.Linked {
			check.Equal(t, "the allowance of "+string(p.Domain), p.Allowed(), 2*mebi)
			taken += p.Mirrored
		}
	}
	check.Equal(t, "what is taken", tatest.Operate(m, wire.Report, wire.Nothing{}).OfferTaken, taken)
	check.Equal(t, "it is one post's worth", taken > size && taken < 2*mebi, true)
}

func TestAnOfferIsOnlyToTheTree(t *testing.T) {
	w := uatest.NewStrangers(t)
	w.B.Config.Offer = wire.MirrorOffer{Total: 8 * mebi, Each: 2 * mebi}
	w.B.Restart()
	check.Is(t, "a server found through DNS", user{w.Alice, t}.mirror("room", "b.example"), wire.Denied)
}

func TestAMirrorIsPickedOnlyIfTheTargetFits(t *testing.T) {
	t.Parallel()
	hub := tatest.Start(t, "hub.example")
	a, _ := hub.StartChild("a.example")
	small, _ := hub.StartChild("small.example", offering(2*mebi, 2*mebi))
	large, _ := hub.StartChild("large.example", offering(8*mebi, 8*mebi))
	tatest.Tree{hub, a, small, large}.AwaitRing()
	alice := join(t, a)
	alice.OK(check.Err(alice.NewTarget(target.Group, "room", ua.TargetOptions{})))
	alice.Delivered(alice.post(mebi))
	alice.comesToPick("large.example", "small.example")
	check.Eventually(t, "the small one is passed over", func() bool {
		_, err := alice.PickMirrorsFor(t.Context(), "room", 2)
		return errors.Is(err, wire.NotFound) &&
			strings.Contains(err.Error(), "only at large.example (small.example: it has 2 MiB left for this server, and the target needs 3)")
	})
}
