package ta_test

import (
	"context"
	"fmt"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/replication/choice"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// heavy is a body that travels with its entry, and outweighs all else on a link.
const heavy = 60_000

func (u *user) sendHeavy(t *sample.Target) target.Item {
	item := u.Post(t, u.Write(heavy, u.now()), u.now())
	call(u.client, wire.Submit, []wire.Post{t.Tracked(item)})
	return item
}

// copies counts the heavy messages that cross each link while f runs.
func (m mesh) copies(f func()) map[[2]int]int64 {
	counts := map[[2]int]int64{}
	for ends := range m.links {
		counts[ends] = m.carried(ends[0], ends[1])
	}
	f()
	for ends, before := range counts {
		counts[ends] = (m.carried(ends[0], ends[1]) - before) / heavy
	}
	return counts
}

func TestAMirroredRoomsMessageReachesEachServerOnce(t *testing.T) {
	for _, quorum := range []int{1, 2} {
		t.Run(fmt.Sprint("quorum ", quorum), func(t *testing.T) {
			m := newMesh(t, 4, never)
			room := m.shared(tism.Instant, forever, "b.example")
			call(m.users[0].client, wire.Proclaim, wire.ProclaimRequest{Charter: *room.Amend(func(terms *target.Terms) { terms.Quorum = quorum })})
			for _, u := range m.users {
				u.comesToKnow(room)
			}
			var items []target.Item
			for from, poster := range m.users[:3] {
				// A push that the machine holds up is made good by a second copy.
				check.Eventually(t, fmt.Sprintf("a message from %s comes once", poster.Address.Domain()), func() bool {
					var total int64
					for _, count := range m.copies(func() {
						items = append(items, poster.sendHeavy(room))
						for _, u := range m.users {
							u.comesToList(room, items...)
						}
						poster.await(items[len(items)-1], wire.Delivered, "")
					}) {
						total += count
					}
					t.Logf("from server %d: %d copies", from, total)
					return total == int64(len(m.users)-1)
				})
			}
		})
	}
}

func TestAnEntryThatOneHomeDoesNotPushComesFromAnother(t *testing.T) {
	m := newMesh(t, 3, never)
	room, reader := m.shared(tism.Instant, forever, "b.example"), m.users[2]
	m.link(0, 2).Cut()
	reader.comesToList(room, m.users[0].post(room))
}

func TestAListComesFromTheHomeThatTheModelPrefers(t *testing.T) {
	for best, domain := range []keys.Domain{"a.example", "b.example"} {
		t.Run(string(domain), func(t *testing.T) {
			m := newMesh(t, 3, never)
			reader := m.users[2]
			reader.server.Config.Choice = choice.Rule{Model: choice.Priority, Priority: []keys.Domain{domain}}
			reader.restart()
			board := m.shared(tism.Keep, forever, "b.example")
			// Left to itself, the other home would be the first to answer.
			m.link(best, 2).Back.Delay(often / 20)
			var items []target.Item
			check.Eventually(t, "the news comes from "+string(domain)+" alone", func() bool {
				items = append(items, m.users[0].sendHeavy(board))
				m.users[1].comesToList(board, items...)
				copies := m.copies(func() { reader.feed(true) })
				return copies[[2]int{best, 2}] == 1 && copies[[2]int{1 - best, 2}] == 0
			})

			held := m.shared(tism.Hold, forever, "b.example")
			check.Eventually(t, "a device is sent there first", func() bool {
				direct := reader.feed(true).Direct
				return len(direct) == 1 && direct[0].Target == held.ID && len(direct[0].Homes) == 2 && direct[0].Homes[0] == domain
			})
		})
	}
}

func TestADeviceIsNotSentToAHomeThatDoesNotAnswer(t *testing.T) {
	m := newMesh(t, 2, never)
	owner, reader := m.users[0], m.users[1]
	board := m.shared(tism.Hold, forever)
	dead := newImpostor(t, reader.server, "dead.example")
	answer(dead, wire.Meet, func(ctx context.Context, _ []wire.Visit) []wire.Welcome { <-ctx.Done(); return nil })
	call(owner.client, wire.Enact, wire.EnactRequest{Charter: *board.Amend(func(terms *target.Terms) {
		terms.Home, terms.Mirrors = dead.domain, []keys.Domain{"a.example"}
	})})
	sample.Equal(t, "the homes to read", fmt.Sprint(reader.feed(true).Direct), fmt.Sprint([]wire.Direct{{Target: board.ID, Homes: []keys.Domain{"a.example"}}}))
}
