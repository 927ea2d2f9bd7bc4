package sim

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"example.org/ums/ta/directory"
	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
)

// Workload is what the users do.
type Workload int

const (
	// Mixed is three gets to two puts. Most puts are of new values, and the others
	// renew, replace, remove or replay one. A quarter of the gets are of a few hot keys.
	Mixed Workload = iota
	// Crowd reads a thousand keys by Zipf's law, and replaces one value for every 200 gets.
	Crowd
)

const (
	minTTL, maxTTL = 10 * time.Second, 6 * time.Minute
	// Gets draw from the keys of about the last recentSpan, some of whose values have
	// expired, and from those put in the last freshSpan, which no round has levelled yet.
	recentSpan, freshSpan = 3 * time.Minute, 30 * time.Second
	hotKeys, crowdKeys    = 3, 1000
	maxSlots              = 4
)

// work makes the scenario's operations, side by side, and waits for them.
func (w *world) work() {
	s, operate, hot := w.scenario, w.mixed, hotKeys
	if s.Workload == Crowd {
		zipf := rand.NewZipf(w.random, 1.5, 1, crowdKeys-1)
		hot, operate = crowdKeys, func(h *host) {
			if k := w.model.hot[zipf.Uint64()]; w.random.IntN(201) == 0 {
				w.replace(h, k, 0, false, record.MaxTTL)
			} else {
				w.get(h, k)
			}
		}
	}
	w.each(s.Operations, func(i int, h *host) {
		if i >= hot {
			operate(h)
			return
		}
		k := w.newKey()
		w.model.hot = append(w.model.hot, k)
		w.addValue(h, k, record.MaxTTL)
	})
}

// each has users of random members do n things at the scenario's rate, and waits for them.
func (w *world) each(n int, do func(int, *host)) {
	running := 0
	for i := range n {
		// A member that has not heard of the others is a directory of its own.
		h := w.members[w.random.IntN(len(w.members))]
		for h.life.dead || h.view == nil {
			h = w.members[w.random.IntN(len(w.members))]
		}
		running++
		w.start(func() {
			do(i, h)
			running--
		})
		w.sleep(w.between(0, 2*time.Second/time.Duration(w.scenario.Rate)))
	}
	for running > 0 {
		w.sleep(time.Second)
	}
}

func (w *world) mixed(h *host) {
	m, ttl := &w.model, w.between(minTTL, maxTTL)
	hot, k := m.hot[w.random.IntN(len(m.hot))], m.recent[w.random.IntN(len(m.recent))]
	number := w.random.IntN(len(k.slots))
	versions := k.slots[number].versions
	switch lot, last := w.random.IntN(1000), versions[len(versions)-1]; {
	case lot < 250:
		w.get(h, k)
	case lot < 450:
		w.get(h, m.fresh[w.random.IntN(len(m.fresh))])
	case lot < 600:
		w.get(h, hot)
	case lot < 602:
		w.replace(h, hot, 0, lot == 600, record.MaxTTL)
	case lot < 615:
		w.replace(h, k, number, lot < 610, ttl)
	case lot < 650 && len(versions) > 1 && versions[0].expires > w.trueTime().Add(maxSkew):
		w.put(h, k, number, 0)
	case lot < 700 && !last.removed:
		now := tism.At(w.timeAt(h))
		last.from, last.expires = now, max(last.expires+1, now.Add(ttl))
		w.issue(h, k, number, last)
	case lot < 780 && len(k.slots) < maxSlots:
		w.addValue(h, k, ttl)
	default:
		w.addValue(h, w.newKey(), ttl)
	}
}

func (w *world) trueTime() tism.Time { return tism.At(epoch.Add(w.now)) }

func (w *world) newKey() *key {
	m, k := &w.model, &key{query: record.Query{Key: w.unique(), Form: record.Plain}}
	if m.keys = append(m.keys, k); len(m.recent) < w.scenario.Rate*int(recentSpan/time.Second)/4 {
		m.recent = append(m.recent, k)
	} else {
		m.recent[w.random.IntN(len(m.recent))] = k
	}
	return k
}

func (w *world) newVersion(h *host, ttl time.Duration) version {
	now := tism.At(w.timeAt(h))
	w.serial++
	return version{from: now, expires: now.Add(ttl), keeper: h, contentID: w.serial}
}

// addValue puts a value in a new slot.
func (w *world) addValue(h *host, k *key, ttl time.Duration) {
	k.slots = append(k.slots, &slot{})
	w.issue(h, k, len(k.slots)-1, w.newVersion(h, ttl))
}

func (w *world) replace(h *host, k *key, number int, remove bool, ttl time.Duration) {
	v, versions := w.newVersion(h, ttl), k.slots[number].versions
	v.serial, v.removed = max(v.from, versions[len(versions)-1].serial+1), remove
	w.issue(h, k, number, v)
}

func (w *world) issue(h *host, k *key, number int, v version) {
	w.serial++
	s := k.slots[number]
	v.id = w.serial
	s.versions = append(s.versions, v)
	w.put(h, k, number, len(s.versions)-1)
}

func (w *world) put(h *host, k *key, number, at int) {
	s, life := k.slots[number], h.life
	v := s.versions[at]
	replaced := s.confirmed > 0 && s.versions[s.confirmed-1].serial > v.serial
	w.result.Puts++
	w.model.touch(k, w.scenario.Rate*int(freshSpan/time.Second)*2/5)
	switch err := life.node.Put(context.Background(), "user", k.leased(number, v)); {
	case err == nil && replaced:
		w.result.Faults.Replayed++
	case err == nil:
		s.confirmed = max(s.confirmed, at+1)
	case life.dead:
		w.result.Cut++
	case !errors.Is(err, directory.ErrReplaced):
		w.result.Unavailable++
	}
}

func (w *world) get(h *host, k *key) {
	life, began := h.life, w.now
	w.result.Gets++
	switch read := w.read(h, k); {
	case !read && life.dead:
		w.result.Cut++
	case !read:
		w.result.Unavailable++
	case w.now == began:
		w.result.FromCopies++
	}
	w.result.Waited += w.now - began
}

// read makes a get and judges it. It reports whether there was an answer.
func (w *world) read(h *host, k *key) bool {
	promised, began := k.promised(), tism.At(w.timeAt(h))
	got, err := h.life.node.Get(context.Background(), k.query)
	if err == nil {
		k.judge(got, promised, began, tism.At(w.timeAt(h)), &w.result.Faults)
	}
	return err == nil
}

// audit reads every key that has, or had, a value whose lease has not ended.
func (w *world) audit() {
	now := w.trueTime()
	live := slices.DeleteFunc(w.model.keys, func(k *key) bool {
		return !slices.ContainsFunc(k.slots, func(s *slot) bool {
			return slices.ContainsFunc(s.versions, func(v version) bool { return v.expires > now })
		})
	})
	w.result.Audited = len(live)
	w.each(len(live), func(i int, h *host) {
		for range 5 {
			if w.read(h, live[i]) {
				return
			}
		}
		w.result.Faults.Lost++
	})
}
