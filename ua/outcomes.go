package ua

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

// readReports takes in the outcomes that the feed has brought, for posts from
// any of the user's devices.
func (a *Agent) readReports() error {
	for more := true; more; {
		err := a.update(func(s *session) error {
			batch := reports.Values(s.Tx, kv.Range{Limit: listPage})
			for _, outcome := range batch {
				reports.Delete(s.Tx, outcome.Entry[:])
				if n, err := a.openMemo(outcome); err == nil {
					s.takeOutcome(n, outcome)
				}
			}
			more = len(batch) == listPage
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// takeOutcome may meet outcomes out of order. Only a receipt unsettles a
// delivery that is settled, and only one that failed.
func (s *session) takeOutcome(n note, outcome wire.Outcome) {
	d, _ := deliveries.Get(s.Tx, n.key())
	// A post that was cancelled here may have left just before.
	escaped := d.Status == wire.Failed && d.Reported == 0
	stale := d.Status == wire.Delivered || outcome.Status != wire.Delivered && !escaped && (d.Status.Settled() || outcome.Time < d.Reported)
	if stale || outcome.Status != wire.Queued && !outcome.Status.Settled() {
		return
	}
	d.note, d.EntryID, d.Status, d.Reason, d.Reported = n, outcome.Entry, outcome.Status, nil, outcome.Time
	if outcome.Reason != nil {
		d.Reason = outcome.Reason.Tamed()
	}
	if d.Status == wire.Failed {
		d.Reason = cmp.Or(d.Reason, wire.Invalid.Errorf("no reason was given"))
		s.forgetRoute(n, d.Reason)
		if !s.agent.SendOnly() { // The user's other devices hear of it too.
			s.notify(n, d.Reason, outcome.Time)
		}
	}
	s.saveDelivery(d)
}

// notify puts a notice of a failure in the inbox. Each device that learns of it
// seals the very same TISM, so the user sees one notice; and once it is logged
// no device makes it again, so one that was deleted stays so.
func (s *session) notify(n note, why *wire.Error, when tism.Time) {
	row := state.Row(n.key())
	if _, done := noticed.Get(s.state, row); done || n.Silent || n.To == "" || errors.Is(why, wire.Cancelled) {
		return
	}
	noticed.Init(s.state, row, true)
	text := fmt.Sprintf("Not delivered to %s: %s.\n\nThe message is %.10s, with the subject %q.\nTo send it again: ums forward %.10s RECIPIENT\n",
		n.To, why, n.Message, n.Subject, n.Message)
	summary := textSummary("Undelivered: "+n.Subject, text)
	if !when.Valid() {
		when = s.state.Now
	}
	// The key depends on all that it seals, so it never seals two things.
	key := s.agent.speaker.Derive("notice", when.Bytes(), codec.Encode(s.agent.speaker.Certificate), codec.Encode(summary), []byte(text))
	notice, err := s.agent.sealSmall(tism.Draft{Summary: summary, Created: when, Body: strings.NewReader(text)}, tism.Key(key))
	if err == nil {
		_, err = s.keepOwn(notice, target.Box{})
	}
	s.Fail(err)
}

// resendQueued makes local again what this device had handed to an agent that
// may have lost it. An agent that has not takes the same bytes only once.
func (s *session) resendQueued() {
	for _, key := range unsettled.Keys(s.Tx, kv.Range{}) {
		if d, _ := deliveries.Get(s.Tx, key); d.Status == wire.Queued && d.Entry != nil {
			d.Status, d.Reported = wire.Local, 0
			s.saveDelivery(d)
		}
	}
}

// forgetDeliveries drops the record of what was settled and begun before a time.
func (s *session) forgetDeliveries(before tism.Time) {
	var old []kv.Key
	for key, d := range deliveries.Scan(s.Tx, kv.Range{}) {
		if d.Message.Time() >= before {
			break
		}
		if d.Status.Settled() && max(d.Slot.since(), d.Reported) < before {
			old = append(old, key)
		}
	}
	for _, key := range old {
		deliveries.Delete(s.Tx, key)
	}
}
