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
	// The pause before a question is tried again grows from the first to the longest.
	firstPause   = 500 * time.Millisecond
	longestPause = 8 * time.Second
	// patience is how long the server may take over what is left to do at Close.
	patience = 15 * time.Second
)

// Asking is one question, put to each person whom its query reaches. Their answers come
// to the inbox and, until Close, by [Asking.Answers] too.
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

	mu       sync.Mutex               // guards what follows
	promised map[keys.Hash]wire.Trail // the latest way to each
	reached  bool
}

// NewAsking costs nothing until someone promises. The text may be empty. If asked is
// set, it is called for each person whose server has the question on disk, one at a time.
func NewAsking(ctx context.Context, d *device.Device, f filter.Filter, text string, asked func()) (*Asking, error) {
	if err := CheckText(text); err != nil {
		return nil, err
	}
	a := &Asking{device: d, question: content{Text: text, Filter: f}, answers: make(chan Answer), onAsked: asked, promised: map[keys.Hash]wire.Trail{}}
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
	who := to.Key.Hash()
	switch _, known := a.promised[who]; {
	case known:
		a.promised[who] = from
	case len(a.promised) == MaxAsked:
		a.device.Warn(fmt.Errorf("over %d people take such questions, and the rest were not asked; narrow the filter", MaxAsked))
	default:
		a.promised[who] = from
		a.sending.Go(func() { a.sent(who, a.send(to)) })
	}
}

// send tries until Close. A try goes on after that, since whoever asks for a moment still
// means to ask.
func (a *Asking) send(to wire.NoteKey) error {
	question := a.question
	question.Back = newKey(a.device.Self.Account, stub{Subject: "Answer: " + gist(question.Text, question.Filter.String())})
	note, err := question.seal(to, keys.Sum("note nonce", a.pigeonhole[:], to.Key.Key))
	if err != nil {
		return err
	}
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		a.mu.Lock()
		trail := a.promised[to.Key.Hash()]
		a.mu.Unlock()
		_, err := wire.SendNote.Call(context.WithoutCancel(a.life), a.device.Home, wire.Sending{Note: note, To: &trail, From: a.pigeonhole})
		if err == nil || wire.Final(err) {
			return err
		}
		if pause > 2*firstPause {
			a.device.Warn(fmt.Errorf("someone who takes such questions has not been asked yet, and this goes on trying: %w", err))
		}
		select {
		case <-a.life.Done():
			return err
		case <-time.After(pause):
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

// Close waits for the questions that are on their way, and leaves later answers to the next sync.
func (a *Asking) Close() {
	a.end()
	a.sending.Wait()
	if a.attending.Wait(); a.reached {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(a.life), patience)
		defer cancel()
		_, _ = wire.LeaveNotes.Call(ctx, a.device.Home, a.pigeonhole) // Failing that, it lapses.
	}
}
