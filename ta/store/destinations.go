package store

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
	"strings"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

// Destination names one of the queues. A domain has two: one for its agent, and
// one for the mail that the gateway sends it by SMTP.
type Destination struct {
	Domain   keys.Domain
	Internet bool
}

const bySMTP = " by SMTP"

func (d Destination) String() string {
	if d.Internet {
		return string(d.Domain) + bySMTP
	}
	return string(d.Domain)
}

func (d Destination) key() kv.Key { return kv.Word(d.String()) }

// queuePlace reads a key of the queue.
func queuePlace(key kv.Key) (Destination, tism.Time) {
	word, rest, _ := bytes.Cut(key, []byte{0})
	domain, internet := strings.CutSuffix(string(word), bySMTP)
	return Destination{keys.Domain(domain), internet}, tism.Time(binary.BigEndian.Uint64(rest))
}

// pause returns how long a post of some age waits for its next try. Mail servers
// take it ill to be tried as often as an agent is.
func (d Destination) pause(age time.Duration) time.Duration {
	if d.Internet {
		return min(max(age/4, minMailRetry), maxMailRetry)
	}
	return min(max(age/4, minRetry), maxRetry)
}

// due reports whether the time of a try has come. One that is further off than the
// longest pause was set by a clock that has since been put back.
func (d Destination) due(next, now tism.Time) bool {
	return next <= now || next.Sub(now) > d.pause(GiveUp)
}

// Destinations returns the queues that have posts.
func (s *Store) Destinations() ([]Destination, error) {
	return read(s, func(tx *tx) ([]Destination, error) { return slices.Collect(tx.destinations()), nil })
}

func (tx *tx) destinations() iter.Seq[Destination] {
	return func(yield func(Destination) bool) {
		for r := (kv.Range{Limit: 1}); ; {
			first := queue.Keys(tx.Tx, r)
			if len(first) == 0 {
				return
			}
			to, _ := queuePlace(first[0])
			if r.After = kv.Join(to.key(), []byte{0xff}); !yield(to) {
				return
			}
		}
	}
}
