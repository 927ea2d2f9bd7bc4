package store_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/intake"
	"example.org/ums/ta/store/keeping"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// model is what a store should hold, in plain maps.
type model struct {
	*rig
	random   *rand.Rand
	users    []*user
	boards   []*board
	far      *sample.Target
	messages []sample.Message
	// sent has the status of each post for another domain.
	sent map[target.EntryID]wire.Status
	// seen has what each user's feed has brought, up to the user's cursor.
	seen    map[target.EntryID]bool
	cursors map[*user]wire.Cursor
}

type board struct {
	*sample.Target
	owner   *user
	made    []target.Item // whether or not they have been offered
	listed  map[target.EntryID]target.Item
	removed map[target.EntryID]bool
}

func pick[T any](m *model, among []T) T { return among[m.random.IntN(len(among))] }

func TestRandomCommandsAgreeWithAModel(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := &model{
				rig: newRig(t), random: rand.New(rand.NewPCG(seed, 0)), far: sample.NewTarget(elsewhere, tism.Keep, forever),
				sent: map[target.EntryID]wire.Status{}, seen: map[target.EntryID]bool{}, cursors: map[*user]wire.Cursor{},
			}
			m.users = []*user{m.join("alice", roomy), m.join("bob", roomy)}
			m.create()
			m.write()
			steps := []func(){
				m.create, m.write, m.makePost, m.makePost, m.makePost, m.makePost, m.offer, m.offer, m.offer, m.offer, m.offer, m.offer,
				m.makeRemoval, m.advancePhase, m.send, m.settle, m.wait, m.restart, m.compare,
			}
			for range 250 {
				m.clock.Add(1)
				pick(m, steps)()
			}
			m.compare()
		})
	}
}

func (m *model) create() {
	if len(m.boards) < 6 {
		owner, lifetime := pick(m, m.users), target.Lifetime{Retention: pick(m, []target.Seconds{0, 3 * 3600})}
		t := owner.newTarget(pick(m, []tism.Routine{tism.Hold, tism.Pull, tism.Keep}), lifetime)
		m.boards = append(m.boards, &board{Target: t, owner: owner, listed: map[target.EntryID]target.Item{}, removed: map[target.EntryID]bool{}})
	}
}

func (m *model) write() {
	m.messages = append(m.messages, pick(m, m.users).Write(pick(m, []int{sample.Small, tism.MaxSmall + 1}), m.now()))
}

func (m *model) makePost() {
	b := pick(m, m.boards)
	b.made = append(b.made, pick(m, m.users).Post(b.Target, pick(m, m.messages), m.now()))
}

func (m *model) makeRemoval() {
	if b := pick(m, m.boards); len(b.made) > 0 {
		b.made = append(b.made, b.Removal(m.now(), pick(m, b.made), pick(m, b.made)))
	}
}

// supply uploads an item's body, if that is large and not here.
func (m *model) supply(u *user, item target.Item) {
	for _, message := range m.messages {
		if message.TISM == item.TISM && message.Large() && !do(m.rig, intake.Lease{Account: u.name, TISM: message.TISM}) {
			m.receive(message)
		}
	}
}

// offer gives a board one of its items, perhaps again, by one of the three ways in.
func (m *model) offer() {
	b, from := pick(m, m.boards), pick(m, m.users)
	if len(b.made) == 0 {
		return
	}
	item := pick(m, b.made[max(0, len(b.made)-4):])
	m.supply(from, item)
	var got wire.Kind
	switch _, repeat := b.listed[item.Entry.ID()]; {
	case from == b.owner:
		_, err := store.Do(m.Store, from.submit(b.Own(item)))
		got = sample.KindOf(err)
	case !repeat && b.refusal(item, m.now()) == "" && m.random.IntN(2) == 0:
		sample.Equal(m.t, "status", do(m.rig, from.submit(b.Tracked(item))).Outcomes[0].Status, wire.Delivered)
	default:
		got = m.rig.offer(item)
	}
	sample.Equal(m.t, "refusal", got, b.refusal(item, m.now()))
	if got == "" {
		b.listed[item.Entry.ID()] = item
		for _, victim := range item.Entry.Removes {
			b.removed[victim] = true
		}
	}
}

func (b *board) refusal(item target.Item, now tism.Time) wire.Kind {
	switch _, repeat := b.listed[item.Entry.ID()]; {
	case repeat:
		return ""
	case b.Charter.Policy.Phase == target.Destroyed, b.Charter.Policy.Phase == target.Closed && item.TISM != nil:
		return wire.Closed
	case item.Entry.Time < b.Descriptor.Cut(now):
		return wire.Expired
	}
	return ""
}

func (m *model) advancePhase() {
	if b := pick(m, m.boards); m.random.IntN(3) == 0 {
		do(m.rig, keeping.Enact{Account: b.owner.name, Charter: b.Amend(func(terms *target.Terms) { terms.Phase = min(terms.Phase+1, target.Destroyed) })})
		m.expire(0)
	}
}

func (m *model) wait() { m.expire(time.Duration(m.random.IntN(60)) * time.Minute) }

func (m *model) expire(after time.Duration) {
	m.pass(after)
	for _, b := range m.boards {
		maps.DeleteFunc(b.listed, func(id target.EntryID, _ target.Item) bool {
			return b.Charter.Policy.Phase == target.Destroyed || id.Time() < b.Descriptor.Cut(m.now())
		})
	}
}

func (m *model) send() {
	from := pick(m, m.users)
	item := from.Post(m.far, pick(m, m.messages), m.now())
	m.supply(from, item)
	do(m.rig, from.submit(m.far.Tracked(item)))
	m.sent[item.Entry.ID()] = wire.Queued
}

func (m *model) settle() {
	verdicts := map[wire.Status]tables.Verdict{wire.Delivered: {}, wire.Failed: {Refusal: wire.Closed.Errorf("closed")}, wire.Queued: unreachable}
	for _, item := range m.due().Items {
		status := pick(m, []wire.Status{wire.Delivered, wire.Failed, wire.Queued})
		m.try(item, verdicts[status])
		m.sent[item.Entry.ID()] = status
	}
}

func (m *model) restart() { m.reopen(func(*store.Config) {}) }

func (m *model) compare() {
	told := map[target.EntryID]wire.Status{}
	for _, u := range m.users {
		news := u.sync(m.cursors[u])
		m.cursors[u] = news.Cursor
		for _, id := range entriesIn(news) {
			sample.Equal(m.t, "the feed has brought this before", m.seen[id], false)
			m.seen[id] = true
		}
		for _, event := range u.sync(wire.Cursor{}).Events {
			if o := event.Outcome; o != nil && m.sent[o.Entry] != "" {
				told[o.Entry] = o.Status
			}
		}
	}
	sample.Equal(m.t, "the senders are told the truth", maps.Equal(told, m.sent), true)
	for _, b := range m.boards {
		sample.SameIDs(m.t, "the list", m.listed(b.Target), slices.Collect(maps.Values(b.listed))...)
		for id, item := range b.listed {
			sample.Equal(m.t, "the feed has brought it", m.seen[id], true)
			if item.TISM != nil {
				sample.Equal(m.t, "hollowed", m.hollowed(item), b.removed[id])
			}
		}
	}
}
