package ua

import (
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

// Remove deletes the user's copy of messages, on all their devices, and frees
// the quota. In a target that is not theirs, the post stays for everyone else.
func (a *Agent) Remove(ids ...tism.ID) error {
	return a.change(func(s *session) error {
		victims := map[target.ID][]target.EntryID{}
		for _, id := range ids {
			if _, err := s.message(id); err != nil {
				return err
			}
			for _, l := range listings.Values(s.Tx, kv.Range{Prefix: id[:]}) {
				victims[l.Target] = append(victims[l.Target], l.Entry)
			}
		}
		for id, some := range victims {
			if t, ok := s.held(id); ok && t.Owns() {
				s.Fail(s.removeEntries(t.Access, some))
				continue
			}
			for _, entry := range some {
				hidden.Set(s.state, state.Row(entry[:]), id)
				s.hollow(id, entry)
			}
		}
		return nil
	})
}

const (
	// tidyEvery is also the age at which a stray file cannot be one that
	// another process is still writing.
	tidyEvery = 24 * time.Hour
	// keepDelivered is how long the outbox shows what was delivered.
	keepDelivered = 30 * 24 * time.Hour
)

// tidy deletes what has expired by its owner's wish and, once a day, old
// receipts and the files that a crash left.
func (a *Agent) tidy() error {
	return a.update(func(s *session) error {
		now := s.state.Now
		for _, t := range s.named() {
			cut := t.Descriptor.Cut(now)
			if charter, ok := charters.Get(s.Tx, t.ID[:]); ok && charter.Alive(now) != nil {
				cut = tism.MaxTime
			}
			s.expire(t.ID, cut)
		}
		if now.Sub(s.progress().Tidied) < tidyEvery {
			return nil
		}
		s.advance(func(p *progress) { p.Tidied = now })
		s.forgetDeliveries(now.Add(-keepDelivered))
		return a.bodies.Sweep(time.Now().Add(-tidyEvery), func(id tism.ID) bool { return tisms.Has(s.Tx, id[:]) || s.Err() != nil })
	})
}
