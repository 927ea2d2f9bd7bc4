package about

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
	"example.org/ums/ua/internal/device"
)

const (
	// MaxAsked is how many people one question goes to.
	MaxAsked = 100
	// A question is tried so often, and so far apart, for each of them.
	tries      = 3
	retryEvery = 500 * time.Millisecond
)

// Asking is one question, put to each person whom its query reaches. Their answers come
// by [Asking.Answers] until Close, and in the inbox after that.
type Asking struct {
	device     *device.Device
	question   content
	pigeonhole wire.Pigeonhole
	answers    chan Answer
	onAsked    func()

	life      context.Context // ends at Close
	end       context.CancelFunc
	sending   sync.WaitGroup
	attending sync.WaitGroup

	mu       sync.Mutex // guards what follows
	promised map[keys.Hash]bool
	reached  bool
	shown    map[wire.NoteID]bool
}

// Answer is a person's answer. Until it is confirmed, it will go to the inbox.
type Answer struct {
	ID   wire.NoteID
	Text string
}

// NewAsking costs nothing until someone promises. The text may be empty. If asked is
// set, it is called for each person whose server has the question on disk, one at a time.
func NewAsking(ctx context.Context, d *device.Device, f filter.Filter, text string, asked func()) (*Asking, error) {
	if err := CheckText(text); err != nil {
		return nil, err
	}
	a := &Asking{device: d, question: content{Text: text, Filter: f}, answers: make(chan Answer), onAsked: asked, promised: map[keys.Hash]bool{}, shown: map[wire.NoteID]bool{}}
	rand.Read(a.pigeonhole[:])
	a.life, a.end = context.WithCancel(context.WithoutCancel(ctx))
	return a, nil
}

// Take looks at something that was relayed to the query. If that is a promise, it starts
// to send the question, unless that has gone there before. It must not follow Close.
func (a *Asking) Take(query keys.Opener, from wire.Trail, sealed []byte) {
	var to wire.NoteKey
	plain, err := query.Open(wire.PromiseLabel, sealed, nil)
	if err != nil || codec.DecodeLoose(plain, &to) != nil || to.Check() != nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	switch who := to.Key.Hash(); {
	case a.promised[who]:
	case len(a.promised) == MaxAsked:
		a.device.Warn(fmt.Errorf("over %d people take such questions, and the rest were not asked; narrow the filter", MaxAsked))
	default:
		a.promised[who] = true
		a.sending.Go(func() { a.sent(who, a.send(from, to)) })
	}
}

// send goes on after Close, since whoever asks for a moment still means to ask.
func (a *Asking) send(trail wire.Trail, to wire.NoteKey) error {
	question := a.question
	question.Back = newKey(a.device.Self.Account, stub{Subject: "Answer: " + gist(question.Text, question.Filter.String())})
	note, err := question.seal(to, keys.Sum("note nonce", a.pigeonhole[:], to.Key.Key))
	if err != nil {
		return err
	}
	for try := 1; ; try++ {
		_, err := wire.SendNote.Call(context.WithoutCancel(a.life), a.device.Home, wire.Sending{Note: note, To: &trail, From: a.pigeonhole})
		if err == nil || wire.Final(err) || try == tries {
			return err
		}
		select {
		case <-a.life.Done():
			return err
		case <-time.After(retryEvery):
		}
	}
}

func (a *Asking) sent(who keys.Hash, failure error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if failure != nil {
		delete(a.promised, who) // A standing query brings the promise again.
		a.device.Warn(fmt.Errorf("someone who takes such questions could not be asked: %w", failure))
		return
	}
	if !a.reached {
		a.reached = true
		a.attending.Go(a.attend)
	}
	if a.onAsked != nil {
		a.onAsked()
	}
}

// Answers returns the channel on which each answer comes, once.
func (a *Asking) Answers() <-chan Answer { return a.answers }

// Confirm says that an answer has been shown, and so need not go to the inbox. If the
// server has not heard of that by Close, it goes there too.
func (a *Asking) Confirm(answer Answer) {
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(a.life), patience)
	defer cancel()
	a.mu.Lock()
	a.shown[answer.ID] = true
	a.mu.Unlock()
	_ = drop(ctx, a.device, answer.ID)
}

func (a *Asking) wasShown(id wire.NoteID) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.shown[id]
}

func (a *Asking) attend() {
	given := map[wire.NoteID]bool{}
	for a.life.Err() == nil {
		page, err := wire.AttendNotes.Call(a.life, a.device.Home, a.pigeonhole)
		fresh := 0
		for _, n := range page {
			if !given[n.ID] {
				given[n.ID], fresh = true, fresh+1
				a.give(n)
			} else if a.wasShown(n.ID) {
				a.Confirm(Answer{ID: n.ID})
			}
		}
		if err != nil || fresh < len(page) {
			select {
			case <-a.life.Done():
			case <-time.After(retryEvery):
			}
		}
	}
}

func (a *Asking) give(n wire.KeptNote) {
	c, _, err := open(a.device.Self, n.Note)
	if err != nil {
		a.Confirm(Answer{ID: n.ID})
		return
	}
	select {
	case a.answers <- Answer{n.ID, c.Text}:
	case <-a.life.Done():
	}
}

// Close waits for the questions that are on their way, and leaves the answers to the inbox.
func (a *Asking) Close() {
	const patience = 5 * time.Second
	a.end()
	a.sending.Wait()
	if a.attending.Wait(); a.reached {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(a.life), patience)
		defer cancel()
		_, _ = wire.LeaveNotes.Call(ctx, a.device.Home, a.pigeonhole) // Failing that, it lapses.
	}
}
