package spread

import (
	"context"
	"errors"
	"testing"

	"example.org/ums/ta/internal/sample"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func TestJobsAskedForMeanwhileRunOnce(t *testing.T) {
	var crew crew
	var jobs reruns[string]
	begun, release, runs := make(chan struct{}), make(chan struct{}), 0
	first := jobs.do(&crew, "a", func() error { close(begun); <-release; return nil })
	<-begun
	errLater := errors.New("later")
	var later []*attempt
	for range 100 {
		later = append(later, jobs.do(&crew, "a", func() error { runs++; return errLater }))
	}
	sample.Equal(t, "another key", jobs.do(&crew, "b", func() error { return nil }).wait(t.Context()), nil)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	sample.Equal(t, "a wait that is given up", first.wait(ended), errSlow)
	close(release)
	crew.wait()
	for _, a := range later {
		sample.Equal(t, "a result that is there", a.wait(ended), errLater)
	}
	sample.Equal(t, "runs", runs, 1)
	sample.Equal(t, "keys remembered", len(jobs.next), 0)
}

func TestOnlyTheLatestPostsAreRemembered(t *testing.T) {
	var p posted
	alice := sample.NewPerson("alice@a.example")
	body := alice.Write(tism.MaxSmall/2, 1)
	var items []target.Item
	for weight := int64(0); weight < 3*maxPosted; weight += body.Weight() {
		items = append(items, alice.Post(alice.Own, body, tism.Time(1+len(items))))
		p.add(items[len(items)-1])
	}
	oldest, latest := items[0], items[len(items)-1]
	found, rest := p.split(alice.Own.ID, sample.IDs(oldest, latest))
	sample.SameIDs(t, "found", sample.IDs(found...), latest)
	sample.SameIDs(t, "to be fetched", rest, oldest)
	found, _ = p.split(alice.Inbox.ID, sample.IDs(latest))
	sample.Equal(t, "found for another target", len(found), 0)
}
