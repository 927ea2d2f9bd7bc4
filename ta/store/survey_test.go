package store_test

import (
	"log/slog"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/quorum"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/reports"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/store/users"
	"example.org/ums/tism"
)

// A device that has been offline brings posts whose IDs are older than any in the queue.
func TestTheOldestPostIsTheFirstThatWasAccepted(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", roomy)
	far := sample.NewTarget(elsewhere, tism.Keep, forever)
	late := alice.note(far)
	r.pass(time.Hour)
	accepted := r.now()
	first, _ := alice.queueOne()
	r.pass(time.Hour)
	do(r, alice.submit(far.Tracked(late)))
	alice.queueMail(elsewhere, alice.Write(sample.Small, r.now()), 3)
	r.try(first, unreachable)

	queues := check.Sure(reports.TakeSurvey(r.Store)).Queues
	sample.Equal(t, "queues", len(queues), 2)
	sample.Equal(t, "for the agent", queues[tables.Destination{Domain: elsewhere}], reports.Backlog{Posts: 2, Since: accepted})
	sample.Equal(t, "for the internet", queues[tables.Destination{Domain: elsewhere, Internet: true}], reports.Backlog{Posts: 3, Since: r.now()})
}

func TestASurveyDoesNotWaitForTheWriter(t *testing.T) {
	r := newRig(t)
	r.join("bob", roomy)
	alice := r.join("alice", roomy)
	do(r, users.SetQuota{Name: alice.name, Quota: alice.used() + alice.used()/10})
	surveyed := make(chan reports.Survey)
	writing := make(chan struct{})
	go func() {
		<-writing
		surveyed <- check.Sure(reports.TakeSurvey(r.Store))
	}()
	var survey reports.Survey
	do(r, improvised(func(*tables.Tx) error {
		close(writing)
		survey = <-surveyed
		return nil
	}))
	sample.Equal(t, "users", survey.Users, 2)
	sample.Equal(t, "near their quotas", survey.NearlyFull, 1)
}

func BenchmarkSurveyOfAMillionQueued(b *testing.B) {
	s := check.Sure(store.Open(store.Config{Dir: b.TempDir(), Domain: here, Key: newKey(), Clock: time.Now, Notify: func(tables.Changes) {}, Log: slog.Default()}))
	defer s.Close()
	now := tism.At(time.Now())
	for batch := range 100 {
		check.Sure(store.Do(s, improvised(func(tx *tables.Tx) error {
			for i := range 10_000 {
				p := tables.Posting{Home: elsewhere, Since: now + tism.Time(batch*10_000+i)}
				copy(p.Outcome.Entry[:], p.Since.Bytes())
				tables.Queue.Put(tx.Tx, p.QueueKey(quorum.Leg{Home: p.Home, Next: p.Since}), p.Outcome.Entry)
				if p.Since == now { // No other is read.
					p.Entry = new(sample.NewPerson(keys.Name("alice").At(here)).Note(gateway, now).Entry)
					tables.Postings.Put(tx.Tx, p.Outcome.Entry[:], p)
				}
			}
			return nil
		})))
	}
	for b.Loop() {
		if got := check.Sure(reports.TakeSurvey(s)).Queues[tables.Destination{Domain: elsewhere}]; got != (reports.Backlog{Posts: 1_000_000, Since: now}) {
			b.Fatal(got)
		}
	}
}
