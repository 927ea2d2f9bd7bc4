package tables

import (
	"bytes"
	"encoding/binary"
	"iter"
	"strings"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Destination names one of the queues. A domain has two: one for its agent, and
// one for the mail that the gateway sends it by SMTP.
type Destination struct {
	Domain   keys.Domain
	Internet bool
}

const bySMTP = " by SMTP"

// String names the queue, for the operator and in its keys.
func (d Destination) String() string {
	if d.Internet {
		return string(d.Domain) + bySMTP
	}
	return string(d.Domain)
}

// Key is how the queue's keys start.
func (d Destination) Key() kv.Key { return kv.Word(d.String()) }

// QueuePlace reads a key of the queue.
func QueuePlace(key kv.Key) (Destination, tism.Time) {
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

// Due reports whether the time of a try has come. One that is further off than the
// longest pause was set by a clock that has since been put back.
func (d Destination) Due(next, now tism.Time) bool {
	return next <= now || next.Sub(now) > d.pause(GiveUp)
}

// Destinations yields the queues that have posts.
func (tx *Tx) Destinations() iter.Seq[Destination] {
	return func(yield func(Destination) bool) {
		for r := (kv.Range{Limit: 1}); ; {
			first := Queue.Keys(tx.Tx, r)
			if len(first) == 0 {
				return
			}
			to, _ := QueuePlace(first[0])
			if r.After = kv.Join(to.Key(), []byte{0xff}); !yield(to) {
				return
			}
		}
	}
}

// Queued returns the posting behind a place in the queue.
func (tx *Tx) Queued(id target.EntryID) Posting {
	p, _ := Postings.Get(tx.Tx, id[:])
	if p.Entry == nil {
		tx.Fail(Damage("queued post %s is missing", id))
		p.Entry = &target.Entry{}
	}
	return p
}
