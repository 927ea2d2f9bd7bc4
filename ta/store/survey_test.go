package store

import (
	"log/slog"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/quorum"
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

	queues := check.Sure(r.Survey()).Queues
	sample.Equal(t, "queues", len(queues), 2)
	sample.Equal(t, "for the agent", queues[Destination{Domain: elsewhere}], Backlog{2, accepted})
	sample.Equal(t, "for the internet", queues[Destination{elsewhere, true}], Backlog{3, r.now()})
}

func TestASurveyDoesNotWaitForTheWriter(t *testing.T) {
	r := newRig(t)
	r.join("bob", roomy)
	alice := r.join("alice", roomy)
	do(r, SetQuota{Name: alice.name, Quota: alice.used() + alice.used()/10})
	surveyed := make(chan Survey)
	writing := make(chan struct{})
	go func() {
		<-writing
		surveyed <- check.Sure(r.Survey())
	}()
	var survey Survey
	do(r, improvised(func(*tx) error {
		close(writing)
		survey = <-surveyed
		return nil
	}))
	sample.Equal(t, "users", survey.Users, 2)
	sample.Equal(t, "near their quotas", survey.NearlyFull, 1)
}

func BenchmarkSurveyOfAMillionQueued(b *testing.B) {
	s := check.Sure(Open(Config{Dir: b.TempDir(), Domain: here, Key: newKey(), Clock: time.Now, Notify: func(Changes) {}, Log: slog.Default()}))
	defer s.Close()
	now := tism.At(time.Now())
	for batch := range 100 {
		check.Sure(Do(s, improvised(func(tx *tx) error {
			for i := range 10_000 {
				p := posting{Home: elsewhere, Since: now + tism.Time(batch*10_000+i)}
				copy(p.Outcome.Entry[:], p.Since.Bytes())
				queue.Put(tx.Tx, p.queueKey(quorum.Leg{Home: p.Home, Next: p.Since}), p.Outcome.Entry)
				if p.Since == now { // No other is read.
					p.Entry = new(sample.NewPerson(keys.Name("alice").At(here)).Note(gateway, now).Entry)
					postings.Put(tx.Tx, p.Outcome.Entry[:], p)
				}
			}
			return nil
		})))
	}
	for b.Loop() {
		if got := check.Sure(s.Survey()).Queues[Destination{Domain: elsewhere}]; got != (Backlog{1_000_000, now}) {
			b.Fatal(got)
		}
	}
}
