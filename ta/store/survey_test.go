package store

import (
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/internal/sample"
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
