package choice

import (
	"math"
	"time"
)

const (
	// smallest is the size from which an answer measures throughput, and below
	// which it measures the round trip.
	smallest = 32 << 10
	// newest is the weight of the latest sample in a running average.
	newest = 0.25
	// halfLife is how fast failures are forgiven, and memory how long a speed is
	// believed. Without them a peer once passed over would never be tried again.
	halfLife = 2 * time.Minute
	memory   = 10 * time.Minute

	// An unmeasured peer is taken to be good, so that it gets measured.
	hopedRoundTrip  = time.Millisecond
	hopedThroughput = 100 << 20
)

// Outcome is how a request ended.
type Outcome uint8

// The outcomes of a request.
const (
	// Answered includes a refusal that says nothing against the peer.
	Answered Outcome = iota
	// Failed is no answer, or word that the peer is out of order.
	Failed
	// Corrupt is an answer whose bytes were not the ones asked for.
	Corrupt
	// Overtaken is a request given up because another peer answered first.
	Overtaken
	// Withdrawn is a request given up for reasons of the asker's own.
	Withdrawn
)

// Sample is one finished request.
type Sample struct {
	Began, Ended time.Time
	// Expected is the size given to Begin, and Size the bytes that came.
	Expected, Size int64
	Outcome        Outcome
}

// Stats is what is known of one peer, in constant space. The zero value is a
// peer never asked. Call Begin as each request leaves, and End as it finishes.
type Stats struct {
	// RoundTrip and Throughput, in bytes a second, are running averages, and zero until measured.
	RoundTrip  time.Duration
	Throughput float64
	// InFlight counts the requests not yet answered, and Queued the bytes expected of them.
	InFlight int
	Queued   int64
	// Totals. Failures do not include BadChunks.
	Requests, Failures, BadChunks, Bytes int64
	// FailureRate is the recent share of requests that failed, and Distrust is 1
	// just after a bad chunk. Both are as of Updated, and fade from then on.
	FailureRate, Distrust float64
	// Down is set if the last request failed.
	Down    bool
	Updated time.Time
	// Measured is when Throughput last changed.
	Measured time.Time
}

// Begin notes a request whose answer should have about this many bytes.
func (s *Stats) Begin(expected int64) {
	s.InFlight++
	s.Queued += expected
}

// End notes how a request that Begin noted has ended.
func (s *Stats) End(sample Sample) {
	*s = s.At(sample.Ended)
	s.InFlight--
	s.Queued -= sample.Expected
	if sample.Outcome == Withdrawn {
		return
	}
	s.Requests++
	switch sample.Outcome {
	case Answered:
		s.Down, s.FailureRate = false, s.FailureRate*(1-newest)
		s.Bytes += sample.Size
		s.measure(sample)
	case Overtaken:
		// The answer would have taken at least this long, so it can only lower the estimate.
		took := sample.Ended.Sub(sample.Began).Seconds()
		if most := float64(sample.Expected+s.Queued) / took; most > 0 && most < s.throughput() {
			s.Throughput, s.Measured = most, sample.Ended
		}
	case Corrupt:
		s.BadChunks++
		s.Distrust = 1
	default:
		s.Failures++
		s.Down, s.FailureRate = true, s.FailureRate*(1-newest)+newest
	}
}

func (s *Stats) measure(sample Sample) {
	if sample.Size < smallest {
		took := max(sample.Ended.Sub(sample.Began), 1)
		s.RoundTrip = time.Duration(average(float64(s.RoundTrip), float64(took)))
		return
	}
	// Answers that overlap share the line, so each is timed from the one before.
	from := sample.Began
	if s.Measured.After(from) {
		from = s.Measured
	}
	// Averaging the time a byte takes, not its inverse, keeps a burst from hiding a stall.
	pace := max(sample.Ended.Sub(from), time.Microsecond).Seconds() / float64(sample.Size)
	if s.Throughput > 0 {
		pace = average(1/s.Throughput, pace)
	}
	s.Throughput, s.Measured = 1/pace, sample.Ended
}

func average(old, sample float64) float64 {
	if old == 0 {
		return sample
	}
	return old + newest*(sample-old)
}

// At returns the statistics as they have faded by a later time.
func (s *Stats) At(now time.Time) Stats {
	faded := *s
	if idle := now.Sub(s.Updated); idle > 0 {
		left := math.Exp2(-float64(idle) / float64(halfLife))
		faded.FailureRate *= left
		faded.Distrust *= left
		faded.Down = s.Down && idle < halfLife
		faded.Updated = now
	}
	if now.Sub(s.Measured) > memory {
		faded.Throughput = 0
	}
	return faded
}

// Available reports whether the peer answered last time, and has sent no bad
// chunk for about ten minutes.
func (s *Stats) Available() bool { return !s.Down && s.Distrust < 1.0/32 }

// Ready estimates how long the peer would take to deliver size more bytes, after
// those it owes already, counting the repeats that its failures would cause.
func (s *Stats) Ready(size int64) time.Duration {
	seconds := s.roundTrip().Seconds() + float64(s.Queued+size)/s.throughput()
	seconds /= max(1-s.FailureRate, 0.01)
	return time.Duration(min(seconds, (24*time.Hour).Seconds()) * float64(time.Second))
}

func (s *Stats) roundTrip() time.Duration {
	if s.RoundTrip == 0 {
		return hopedRoundTrip
	}
	return s.RoundTrip
}

func (s *Stats) throughput() float64 {
	if s.Throughput == 0 {
		return hopedThroughput
	}
	return s.Throughput
}
