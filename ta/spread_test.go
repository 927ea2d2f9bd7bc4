package ta_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func TestMembersAgreeAfterPartitionsAndRestarts(t *testing.T) {
	for routine := tism.Hold; routine <= tism.Popular; routine++ {
		for _, mirrors := range [][]keys.Domain{nil, {"b.example"}} {
			t.Run(fmt.Sprint(routine, mirrors), func(t *testing.T) {
				m := newMesh(t, 3, often)
				board := m.shared(routine, forever, mirrors...)
				chance := rand.New(rand.NewPCG(uint64(routine), uint64(len(mirrors))))
				var items []target.Item
				posters := map[target.EntryID]*user{}
				for round := range 5 {
					i := chance.IntN(3)
					m.link(i, (i+1)%3).Cut()
					for _, u := range m.users {
						items = append(items, u.send(board))
						posters[items[len(items)-1].Entry.ID()] = u
					}
					if round%2 == 1 {
						m.users[chance.IntN(3)].restart()
					} else {
						m.heal()
					}
				}
				m.link(0, 2).Cut()
				large, body := m.users[2].sendLarge(board, sample.Large)
				items, posters[large.Entry.ID()] = append(items, large), m.users[2]
				m.heal()
				for _, item := range items {
					posters[item.Entry.ID()].await(item, wire.Delivered, "")
				}
				for i, u := range m.users {
					if routine == tism.Hold && i > len(mirrors) {
						u.lists(board, wire.Listing{Through: true}, items...)
					} else {
						u.comesToList(board, items...)
						u.has(items...)
					}
					u.reads(large, body)
				}
			})
		}
	}
}

func TestARoomsMessageCrossesEachLinkOnce(t *testing.T) {
	const size = 30_000
	m := newMesh(t, 3, never)
	room := m.shared(tism.Instant, forever)
	members := slices.Clone(m.users)
	for i := range 8 {
		members = append(members, join(t, m.users[1+i%2].server, keys.Name(fmt.Sprint("member", i))))
		members[len(members)-1].follow(room)
	}
	poster := m.users[1]
	first := poster.post(room) // It opens the connections.
	for _, u := range m.users {
		u.comesToList(room, first)
	}
	toPoster, toOther := m.carried(0, 1), m.carried(0, 2)
	item := poster.Post(room, poster.Write(size, poster.now()), poster.now())
	sample.Equal(t, "it travels with its entry", item.TISM.Large(), false)
	call(poster.client, wire.Submit, []wire.Post{room.Tracked(item)})
	for _, u := range members {
		u.comesToList(room, first, item)
	}
	for _, u := range members {
		u.feed(true)
		u.has(first, item)
	}
	sample.Equal(t, "copies between poster and home", (m.carried(0, 1)-toPoster)/size, 1)
	sample.Equal(t, "copies between home and the others", (m.carried(0, 2)-toOther)/size, 1)
	sample.Equal(t, "copies between the carriers", m.carried(1, 2)/size, 0)
}

func TestALostPushIsMadeGood(t *testing.T) {
	m := newMesh(t, 2, never)
	home, reader := m.users[0], m.users[1]
	room := m.shared(tism.Instant, forever)
	m.link(0, 1).Cut()
	lost := home.post(room)
	m.heal()
	reader.comesToList(room, lost)

	home.restart() // It forgets its leases.
	reader.comesToList(room, lost, home.post(room))
}

func TestAForumsBodiesStayWithTheirPostersUntilRead(t *testing.T) {
	m := newMesh(t, 3, often)
	forum, poster, reader := m.shared(tism.Pull, forever), m.users[1], m.users[2]
	item, body := poster.sendLarge(forum, sample.Large)
	poster.await(item, wire.Delivered, "")
	reader.follow(forum)
	reader.has(item)
	sample.Equal(t, "copies so far", (m.carried(0, 1)+m.carried(0, 2)+m.carried(1, 2))/sample.Large, 0)
	reader.reads(item, body)
	reader.comesToHave(body, true)
	reader.reads(item, body)
	sample.Equal(t, "copies from poster to reader", m.carried(1, 2)/sample.Large, 1)
	sample.Equal(t, "the home has the body", hasBody(m.users[0].server, body), false)
}

func TestAMessagesOwnStrategyAddsCopies(t *testing.T) {
	m := newMesh(t, 3, often)
	forum, poster := m.shared(tism.Pull, forever), m.users[1]
	body := poster.WriteWith(sample.Large, poster.now(), tism.Flood)
	sample.Equal(t, "uploading", wire.SendBody(t.Context(), poster, wire.UploadRequest{TISM: *body.TISM}, body.Chunk, func(int) {}), nil)
	item := poster.Post(forum, body, poster.now())
	call(poster.client, wire.Submit, []wire.Post{forum.Tracked(item)})
	m.users[0].comesToHave(body, true)
	m.users[2].follow(forum)
	m.users[2].comesToHave(body, true)
}

func TestAMirrorCatchesUpWithBodiesAndPolicy(t *testing.T) {
	m := newMesh(t, 2, never)
	owner, mirror := m.users[0], m.users[1]
	board := m.shared(tism.Keep, forever, "b.example")
	mirror.server.Stop()
	body := owner.Write(sample.Large, owner.now())
	sample.Equal(t, "uploading", wire.SendBody(t.Context(), owner, wire.UploadRequest{TISM: *body.TISM}, body.Chunk, func(int) {}), nil)
	large, small := owner.Post(board, body, owner.now()), owner.Note(board, owner.now())
	call(owner.client, wire.Submit, []wire.Post{board.Own(large), board.Own(small)})
	call(owner.client, wire.Enact, wire.EnactRequest{Charter: *board.Amend(sample.Close)})
	mirror.restart()
	mirror.comesToList(board, large, small)
	mirror.comesToKnow(board)
	mirror.comesToHave(body, true)
	owner.server.Stop()
	mirror.reads(large, body)
	sample.Equal(t, "stale targets at a home", len(mirror.feed(true).Stale), 0)
}

func TestAReaderUsesAnyHome(t *testing.T) {
	m := newMesh(t, 3, never)
	board, reader := m.shared(tism.Keep, forever, "b.example"), m.users[2]
	item := m.users[0].post(board)
	m.users[1].comesToList(board, item)
	m.users[0].server.Stop()
	check.Eventually(t, "the mirror has answered", func() bool { return len(reader.feed(true).Stale) == 0 })
	reader.has(item)
	reader.lists(board, wire.Listing{Through: true}, item)
}

// flooded returns a group whose carriers know one another, and whose home is down.
func flooded(t *testing.T) (mesh, *sample.Target) {
	m := newMesh(t, 3, never)
	group := m.shared(tism.Flood, forever)
	for _, u := range m.users[1:] {
		check.Eventually(t, "the carriers have met", func() bool {
			u.feed(true)
			return len(call(u.client, wire.Survey, group.ID)) == 3
		})
	}
	m.users[0].server.Stop()
	return m, group
}

func TestAFloodGoesOnWithoutItsHome(t *testing.T) {
	m, group := flooded(t)
	home, poster, reader := m.users[0], m.users[1], m.users[2]
	poster.restart()
	reader.restart()
	item, body := poster.sendLarge(group, sample.Large)
	poster.has(item)
	reader.comesToList(group, item)
	reader.comesToHave(body, true)
	refused(poster.client, wire.Exists, wire.Cancel, item.Entry.ID())
	poster.await(item, wire.Queued, wire.Unavailable)

	poster.server.Stop()
	home.restart()
	home.comesToList(group, item)
	home.comesToHave(body, true)
	poster.restart()
	poster.await(item, wire.Delivered, "")
}

func TestAClosedFloodTakesNothingFromCarriers(t *testing.T) {
	m, group := flooded(t)
	home, poster, reader := m.users[0], m.users[1], m.users[2]
	m.link(0, 1).Cut()
	m.link(1, 2).Cut()
	backdated := poster.send(group)
	home.restart()
	call(home.client, wire.Enact, wire.EnactRequest{Charter: *group.Amend(sample.Close)})
	reader.comesToKnow(group)
	m.link(1, 2).Heal()
	poster.comesToKnow(group)
	m.heal()
	poster.await(backdated, wire.Failed, wire.Closed)
	late := poster.send(group)
	poster.await(late, wire.Failed, wire.Closed)
	for _, u := range []*user{poster, reader, home} {
		u.feed(true)
	}
	poster.has()
	reader.has()
	home.has()
}

func TestAFloodPostThatTheHomeRefusesLeavesTheCarriers(t *testing.T) {
	for name, change := range map[string]func(*target.Terms){
		"closed":    sample.Close,
		"too large": func(terms *target.Terms) { terms.MaxSize = 1 },
	} {
		t.Run(name, func(t *testing.T) {
			m, group := flooded(t)
			home, poster, reader := m.users[0], m.users[1], m.users[2]
			admitted := poster.send(group)
			reader.comesToList(group, admitted)
			home.restart()
			home.comesToList(group, admitted)
			m.link(0, 1).Cut()
			m.link(0, 2).Cut()
			call(home.client, wire.Enact, wire.EnactRequest{Charter: *group.Amend(change)})
			refused, body := poster.sendLarge(group, sample.Large)
			reader.comesToList(group, admitted, refused)
			reader.comesToHave(body, true)
			m.heal()
			for _, u := range m.users {
				u.comesToList(group, admitted)
				u.comesToHave(body, false)
			}
		})
	}
}

func TestACacheKeepsWhatAHomeOnceListed(t *testing.T) {
	m, group := flooded(t)
	home, poster := m.users[0], m.users[1]
	file := filepath.Join(home.server.Config.Dir, store.File)
	backup := check.Sure(os.ReadFile(file))
	item := poster.send(group)
	home.restart()
	poster.await(item, wire.Delivered, "")
	poster.feed(true)
	m.link(0, 1).Cut()
	m.link(0, 2).Cut()
	home.server.Stop()
	sample.Equal(t, "putting the backup back", os.WriteFile(file, backup, 0o600), nil)
	home.restart()
	call(home.client, wire.Enact, wire.EnactRequest{Charter: *group.Amend(sample.Close)})
	m.heal()
	poster.comesToKnow(group)
	poster.feed(true)
	poster.has(item)
}

func TestPopularPlacesAndWithdrawsCopies(t *testing.T) {
	m := newMesh(t, 1, often)
	home, blog := m.users[0], m.shared(tism.Popular, forever)
	far, near := newImpostor(t, home.server, "far.example"), newImpostor(t, home.server, "near.example")
	visit := func(from *impostor, lookUps uint16, roundTrip time.Duration) wire.Welcome {
		return call(from.client, wire.Meet, []wire.Visit{{
			Target: blog.ID, Grant: grant(blog, from.key(), tism.MaxTime), List: &wire.Digest{},
			LookUps: lookUps, RoundTrip: uint32(roundTrip.Microseconds()),
		}})[0]
	}
	visit(near, 50, time.Millisecond)
	visit(far, 50, 200*time.Millisecond)
	check.Eventually(t, "the distant readers are given a copy", func() bool { return visit(far, 0, 0).Asked })
	other := visit(near, 0, 0)
	sample.Equal(t, "the near ones are too", other.Asked, false)
	sample.Equal(t, "the copies that they are told of", fmt.Sprint(other.Copies), "[far.example]")
	check.Eventually(t, "the copy goes once its readers have", func() bool {
		home.server.Advance(5 * time.Minute)
		visit(near, 50, time.Millisecond)
		return !visit(far, 0, 0).Asked
	})
}

func TestAPlacedCopyAnswersWithoutAsking(t *testing.T) {
	m := newMesh(t, 2, often)
	home, reader := m.users[0], m.users[1]
	m.link(0, 1).Back.Delay(5 * time.Millisecond)
	blog := m.shared(tism.Popular, forever)
	call(home.client, wire.Enact, wire.EnactRequest{Charter: *blog.Amend(func(terms *target.Terms) {
		terms.Strategy = check.Sure(terms.Strategy.WithGoal(time.Millisecond))
	})})
	item, body := home.sendLarge(blog, sample.Large)
	check.Eventually(t, "the body is copied ahead of any wish for it", func() bool {
		reader.feed(true)
		return hasBody(reader.server, body)
	})
	const lookUps, visitSize = 100, 200
	check.Eventually(t, "look-ups stay off the link", func() bool {
		before := m.carried(0, 1)
		for range lookUps {
			reader.feed(true)
		}
		return m.carried(0, 1)-before < lookUps*visitSize/4
	})
	reader.comesToList(blog, item, home.post(blog))
}

func TestWhatIsRetractedOrExpiredDoesNotComeBack(t *testing.T) {
	const retention = 20 * time.Minute
	m := newMesh(t, 3, often)
	group := m.shared(tism.Flood, target.Lifetime{Retention: target.Seconds(retention / time.Second), Retractable: true}, "b.example")
	owner, absent := m.users[0], m.users[2]
	retracted, first := owner.sendLarge(group, sample.Large)
	expiring, second := owner.sendLarge(group, sample.Large)
	for _, u := range m.users {
		u.comesToHave(first, true)
		u.comesToHave(second, true)
	}

	absent.server.Stop()
	retraction := check.Sure(group.Retract(retracted.Entry.Header, owner.Speaker))
	call(owner.client, wire.Submit, []wire.Post{group.Tracked(retraction)})
	absent.restart()
	for _, u := range m.users {
		u.comesToList(group, retracted, retraction, expiring)
		u.comesToHave(first, false)
		kept := call(u.client, wire.Fetch, wire.FetchRequest{Listing: wire.Listing{Target: group.ID}, Entries: sample.IDs(retracted)})
		sample.Equal(t, "hollow", kept.Items[0].Entry.Hollow(), true)
	}

	// Each in turn loses it, while those after it still offer it.
	for _, u := range m.users {
		u.server.Advance(retention + time.Minute)
		check.Eventually(t, "the entries have gone", func() bool {
			return !slices.ContainsFunc(u.feed(false).Events, func(e wire.Event) bool { return e.Item != nil })
		})
		u.feed(true)
		u.has()
		u.comesToHave(second, false)
	}
}

func TestAnIdleVisitCostsTheSameWhateverTheListsLength(t *testing.T) {
	m := newMesh(t, 2, never)
	owner, reader := m.users[0], m.users[1]
	board := m.shared(tism.Keep, forever)
	body, now := owner.Write(sample.Small, owner.now()), owner.now()
	var posts []wire.Post
	for i := range tism.Time(wire.MaxItems) {
		posts = append(posts, board.Own(owner.Post(board, body, now+i)))
	}
	call(owner.client, wire.Submit, posts)
	reader.follow(board)
	cost := func() int64 {
		before := m.carried(0, 1)
		reader.feed(true)
		return m.carried(0, 1) - before
	}
	idle := min(cost(), cost(), cost())
	call(owner.client, wire.Submit, []wire.Post{board.Own(owner.Note(board, owner.now()))})
	oneEntry := cost()
	t.Logf("an idle visit takes %d bytes, and one with a new entry %d", idle, oneEntry)
	sample.Equal(t, "an idle visit is small", idle < 1500, true)
	sample.Equal(t, "one entry costs no more than a few", oneEntry < 12_000, true)
}

func TestASurveySaysHowFarBehindEachReplicaIs(t *testing.T) {
	m := newMesh(t, 4, never)
	owner := m.users[0]
	board := m.shared(tism.Keep, forever, "b.example")
	m.users[3].server.Stop()
	items := []target.Item{owner.post(board), owner.post(board)}
	m.users[1].comesToList(board, items...)
	var got []string
	for _, r := range call(owner.client, wire.Survey, board.ID) {
		got = append(got, fmt.Sprintf("%s home=%v entries=%d behind=%d heard=%v trouble=%v", r.Domain, r.Home, r.Entries, r.Behind, r.Heard != 0, r.Trouble != nil))
	}
	sample.Equal(t, "the survey", fmt.Sprintf("%q", got), fmt.Sprintf("%q", []string{
		"a.example home=true entries=2 behind=0 heard=true trouble=false",
		"b.example home=true entries=2 behind=0 heard=true trouble=false",
		"c.example home=false entries=0 behind=2 heard=true trouble=false",
		"d.example home=false entries=0 behind=0 heard=true trouble=true",
	}))
	refused(join(t, owner.server, "stranger").client, wire.Denied, wire.Survey, board.ID)
}

func TestAReaderFollowsATargetToItsNewHome(t *testing.T) {
	m := newMesh(t, 3, never)
	owner, reader := m.users[0], m.users[2]
	board := m.shared(tism.Instant, forever)
	before := owner.post(board)
	reader.server.Stop()
	call(owner.client, wire.Proclaim, wire.ProclaimRequest{Charter: *board.Amend(func(terms *target.Terms) { terms.Home = "b.example" })})
	m.users[1].comesToList(board, before)
	after := m.users[1].post(board)
	owner.comesToList(board, before, after)
	reader.restart()
	reader.comesToKnow(board)
	owner.server.Stop()
	reader.comesToList(board, before, after, m.users[1].post(board))
}

func TestAMirrorThatLostATargetIsGivenItAgain(t *testing.T) {
	m := newMesh(t, 2, never)
	owner, mirror := m.users[0], m.users[1]
	file := filepath.Join(mirror.server.Config.Dir, store.File)
	mirror.server.Stop()
	backup := check.Sure(os.ReadFile(file))
	mirror.restart()
	board := m.shared(tism.Keep, forever, "b.example")
	item, body := owner.sendLarge(board, sample.Large)
	mirror.comesToHave(body, true)
	mirror.server.Stop()
	sample.Equal(t, "putting the backup back", os.WriteFile(file, backup, 0o600), nil)
	mirror.restart()
	mirror.comesToHave(body, true)
	mirror.follow(board)
	mirror.lists(board, wire.Listing{}, item)
}
