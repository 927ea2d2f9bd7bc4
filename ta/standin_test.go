package ta_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func (u *user) caches() bool { return tatest.Operate(u.server, wire.Report, wire.Nothing{}).Cached > 0 }

func TestAPeerWithoutReadersStandsInForADistantHome(t *testing.T) {
	m := newMesh(t, 2, often)
	home, peer := m.users[0], m.users[1]
	blog := mesh{users: m.users[:1]}.shared(tism.Popular, forever)
	_, body := home.sendLarge(blog, sample.Large)
	carriers := []*impostor{newImpostor(t, home.server, "one.example"), newImpostor(t, home.server, "two.example")}
	visit := func(from *impostor, lookUps uint16) wire.Welcome {
		return call(from.client, wire.Meet, []wire.Visit{{
			Target: blog.ID, Grant: grant(blog, from.key(), tism.MaxTime), List: &wire.Digest{},
			LookUps: lookUps, RoundTrip: 200_000, Near: wire.Near{Domain: "b.example", RoundTrip: 2000},
		}})[0]
	}
	tatest.Eventually(t, "both carriers are sent to the peer, and need no copy", func() bool {
		one, two := visit(carriers[0], 50), visit(carriers[1], 50)
		return one.StandIn == "b.example" && two.StandIn == "b.example" && slices.Contains(one.Peers, "b.example")
	})
	peer.comesToHave(body, true)

	reader, later := newImpostor(t, peer.server, "reader.example"), home.post(blog)
	reader.cannotList(blog, wire.Listing{}, later)
	tatest.Eventually(t, "the peer answers for the list as it stands", func() bool {
		welcome := call(reader.client, wire.Meet, []wire.Visit{{Target: blog.ID, Grant: grant(blog, reader.key(), tism.MaxTime), List: &wire.Digest{}}})[0]
		return welcome.Current && welcome.List.Count == 2
	})

	tatest.Eventually(t, "the copy goes once the demand has", func() bool {
		home.server.Advance(5 * time.Minute)
		peer.server.Advance(5 * time.Minute)
		return !peer.caches()
	})
	peer.comesToHave(body, false)
}

func TestACarrierAsksItsStandInAndChecksWithTheHome(t *testing.T) {
	m := newMesh(t, 1, often)
	reader := m.users[0]
	home, peer := newImpostor(t, reader.server, "home.example"), newImpostor(t, reader.server, "peer.example")
	blog := sample.NewTarget(home.domain, tism.Popular, forever)
	shown, withheld := reader.Note(blog, reader.now()), reader.Note(blog, reader.now())
	// The home sends the carrier to whichever peer it says is near.
	advise := func(items ...target.Item) {
		home.offer(blog.Charter, items...)
		var near keys.Domain
		answer(home, wire.Meet, func(_ context.Context, visits []wire.Visit) []wire.Welcome {
			home.mu.Lock()
			defer home.mu.Unlock()
			near = max(near, visits[0].Near.Domain)
			return []wire.Welcome{{List: &wire.Digest{Count: uint64(len(items))}, Peers: []keys.Domain{peer.domain}, StandIn: near}}
		})
	}
	advise()
	peer.offer(blog.Charter, shown)
	answer(peer, wire.Meet, func(_ context.Context, visits []wire.Visit) []wire.Welcome {
		return slices.Repeat([]wire.Welcome{{List: &wire.Digest{Count: 1}, Current: true}}, len(visits))
	})
	reader.follow(blog)
	tatest.Eventually(t, "the carrier has found the peer, and read there", func() bool {
		reader.feed(true)
		return len(sample.Must(reader.list(blog, wire.Listing{}))) == 1
	})
	advise(shown, withheld)
	reader.comesToList(blog, shown, withheld)

	answer(home, wire.Meet, func(context.Context, []wire.Visit) []wire.Welcome { return nil })
	answer(peer, wire.Meet, func(_ context.Context, visits []wire.Visit) []wire.Welcome {
		return slices.Repeat([]wire.Welcome{{List: &wire.Digest{Count: 1}}}, len(visits))
	})
	tatest.Eventually(t, "a stand-in that is out of step is no answer", func() bool { return len(reader.feed(true).Stale) == 1 })
}

func TestAPeerStandsInOnlyByConsentAndForAHome(t *testing.T) {
	u := newMesh(t, 1, never).users[0]
	home := newImpostor(t, u.server, "home.example")
	blog := sample.NewTarget(home.domain, tism.Popular, forever)
	forged := blog.Charter
	forged.Policy.Serial++
	refused(home.client, wire.Invalid, wire.Appoint, []target.Charter{forged})
	refused(home.client, wire.TooLarge, wire.Appoint, slices.Repeat([]target.Charter{blog.Charter}, wire.MaxVisits+1))
	call(home.client, wire.Appoint, []target.Charter{sample.NewTarget("other.example", tism.Popular, forever).Charter})
	sample.Equal(t, "another's target is cached", u.caches(), false)
	call(home.client, wire.Appoint, []target.Charter{blog.Charter})
	sample.Equal(t, "its own is", u.caches(), true)
	tatest.Operate(u.server, wire.Allow, wire.Allowance{Domain: home.domain})
	refused(home.client, wire.Denied, wire.Appoint, []target.Charter{blog.Charter})
}
