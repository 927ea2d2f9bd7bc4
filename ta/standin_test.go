package ta_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// looksUp visits the impostor's server as a carrier of a target.
func (i *impostor) looksUp(t *sample.Target) wire.Welcome {
	return call(i.client, wire.Meet, []wire.Visit{{Target: t.ID, Grant: grant(t, i.key(), tism.MaxTime), List: &wire.Digest{}}})[0]
}

func TestAPeerWithoutReadersStandsInForADistantHome(t *testing.T) {
	m := newMesh(t, 2, often)
	home, peer := m.users[0], m.users[1]
	blog := mesh{users: m.users[:1]}.shared(tism.Popular, forever)
	_, body := home.sendLarge(blog, sample.Large)
	// They are enough to outweigh one that was given a copy before the others came.
	var carriers []*impostor
	for _, domain := range []keys.Domain{"w.example", "x.example", "y.example", "z.example"} {
		carriers = append(carriers, newImpostor(t, home.server, domain))
	}
	visit := func(from *impostor) wire.Welcome {
		return call(from.client, wire.Meet, []wire.Visit{{
			Target: blog.ID, Grant: grant(blog, from.key(), tism.MaxTime), List: &wire.Digest{},
			LookUps: 50, RoundTrip: 200_000, Near: wire.Near{Domain: "b.example", RoundTrip: 2000},
		}})[0]
	}
	check.Eventually(t, "the carriers are sent to the peer, and need no copy", func() bool {
		sent := 0
		for _, carrier := range carriers {
			if welcome := visit(carrier); welcome.StandIn == "b.example" && slices.Contains(welcome.Peers, "b.example") {
				sent++
			}
		}
		return sent == len(carriers)
	})
	peer.comesToHave(body, true)

	reader, later := newImpostor(t, peer.server, "reader.example"), home.post(blog)
	reader.cannotList(blog, wire.Listing{}, later)
	check.Eventually(t, "the peer answers for the list as it stands", func() bool {
		welcome := reader.looksUp(blog)
		return welcome.Current && welcome.List.Count == 2
	})

	check.Eventually(t, "the copy goes once the demand has", func() bool {
		home.server.Advance(5 * time.Minute)
		peer.server.Advance(5 * time.Minute)
		return reader.looksUp(blog).Error != nil
	})
	peer.comesToHave(body, false)
}

func TestACarrierAsksItsStandInAndChecksWithTheHome(t *testing.T) {
	m := newMesh(t, 1, never)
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
	check.Eventually(t, "the carrier has found the peer, and read there", func() bool {
		reader.feed(true)
		return len(check.Sure(reader.list(blog, wire.Listing{}))) == 1
	})
	advise(shown, withheld)
	reader.feed(true)
	reader.comesToList(blog, shown, withheld)

	answer(home, wire.Meet, func(context.Context, []wire.Visit) []wire.Welcome { return nil })
	answer(peer, wire.Meet, func(_ context.Context, visits []wire.Visit) []wire.Welcome {
		return slices.Repeat([]wire.Welcome{{List: &wire.Digest{Count: 1}}}, len(visits))
	})
	check.Eventually(t, "a stand-in that is out of step is no answer", func() bool { return len(reader.feed(true).Stale) == 1 })
}

func TestAPeerStandsInOnlyByConsentAndForAHome(t *testing.T) {
	u := newMesh(t, 1, never).users[0]
	home := newImpostor(t, u.server, "home.example")
	blog := sample.NewTarget(home.domain, tism.Popular, forever)
	forged := blog.Charter
	forged.Policy.Serial++
	refused(home.client, wire.Invalid, wire.Appoint, []target.Charter{forged})
	refused(home.client, wire.TooLarge, wire.Appoint, slices.Repeat([]target.Charter{blog.Charter}, wire.MaxVisits+1))
	other, reader := sample.NewTarget("other.example", tism.Popular, forever), newImpostor(t, u.server, "reader.example")
	call(home.client, wire.Appoint, []target.Charter{other.Charter, blog.Charter})
	sample.Equal(t, "another's target is cached", reader.looksUp(other).Error == nil, false)
	sample.Equal(t, "its own is", reader.looksUp(blog).Error == nil, true)
	tatest.Operate(u.server, wire.Allow, wire.Allowance{Domain: home.domain})
	refused(home.client, wire.Denied, wire.Appoint, []target.Charter{blog.Charter})
}
