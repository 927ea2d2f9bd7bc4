package quest

import (
	"time"

	"example.org/ums/ta/wire"
)

// The times of asking.
const (
	// DefaultTimeout is how long answers are collected unless the asker says otherwise.
	DefaultTimeout = 5 * time.Second
	// HurryWait is how long hurried sources have to send what they have.
	HurryWait = 3 * time.Second
	// MaxWait is how long a source works on a query that is not standing, and so how
	// long a promise is waited for.
	MaxWait = 10 * time.Minute
	// MaxSilence ends that wait sooner: a source that is still at work says so.
	MaxSilence = 30 * time.Second
)

// Ending is what an asker does about sources that are slower than its timeout.
type Ending uint8

// The endings.
const (
	// Abandon goes without their answers, and warns if any had promised some.
	Abandon Ending = iota
	// Hurry sends them a follow-up, on which they answer with what they have.
	Hurry
	// AwaitPromises waits for those that have promised to answer.
	AwaitPromises
	// AwaitLate has no timeout, and takes answers however late they are.
	AwaitLate
)

// AskOptions say how answers are collected. The zero value takes those that come
// within [DefaultTimeout].
type AskOptions struct {
	// Timeout counts from when the query is sent, without the time that the caller
	// spends on answers. With Follow, zero means none.
	Timeout time.Duration
	// Count, if set, ends the collection at that many answers.
	Count  int
	Ending Ending
	// Follow makes the query stand, so that later offers and records answer it too.
	Follow bool
	// Text is the question for the people whom the query reaches. They get the filter too.
	Text string
	// Asked is called for each of them once their server has it, from other goroutines.
	Asked func()
	// Ready is called once the query is on its way.
	Ready func()

	timer func(time.Duration) <-chan time.Time // nil stands for time.After
}

func (o AskOptions) check() error {
	switch {
	case o.Timeout < 0 || o.Count < 0 || o.Ending > AwaitLate:
		return wire.Invalid.Errorf("a timeout, count or ending is out of range")
	case o.Ending == AwaitLate && o.Timeout != 0:
		return wire.Invalid.Errorf("waiting for late answers takes no timeout")
	case o.timeout() == 0 && (o.Ending == Hurry || o.Ending == AwaitPromises):
		return wire.Invalid.Errorf("hurrying and waiting begin at the timeout, so a query that stands needs one for them")
	}
	return nil
}

// timeout returns zero if there is none.
func (o AskOptions) timeout() time.Duration {
	if o.Timeout == 0 && !o.Follow && o.Ending != AwaitLate {
		return DefaultTimeout
	}
	return o.Timeout
}

// grace is how long after the timeout an asker waits for promises.
func (e Ending) grace() time.Duration {
	if e == Hurry {
		return HurryWait
	}
	return MaxWait
}

func (o AskOptions) after(d time.Duration) <-chan time.Time {
	if o.timer != nil {
		return o.timer(d)
	}
	return time.After(d)
}
