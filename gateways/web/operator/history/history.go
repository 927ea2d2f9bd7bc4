// Package history keeps a server's traffic and storage over the last day, week and month,
// in one file of a few kilobytes. Make a [Book] with [Open], and keep [Book.Run] going.
package history

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"sync"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/durable"
)

// File is the usual name of a book, in the data directory.
const File = "umsd.history"

// Interval is the time between two samples. Each [Span.Step] is a multiple of it.
const Interval = 15 * time.Minute

// Span is a length of history, cut into slots of one length.
type Span struct {
	Name  string
	Step  time.Duration
	Slots int
}

// Spans are those that a book keeps.
var Spans = [...]Span{{"day", 30 * time.Minute, 48}, {"week", 3 * time.Hour, 56}, {"month", 12 * time.Hour, 60}}

// Reading is the state of a server.
type Reading struct {
	// Sent and Received count messages.
	Sent     int64 `cbor:"1,keyasint,omitempty"`
	Received int64 `cbor:"2,keyasint,omitempty"`
	// Stored is in bytes.
	Stored int64 `cbor:"3,keyasint,omitempty"`
}

// Slot has the messages of its own time, and what was stored at the end of that.
type Slot struct {
	Start time.Time
	// Known is false if the server took no sample then.
	Known bool
	Reading
}

// record is a slot as it is kept. Its number counts steps from 1970.
type record struct {
	Number  int64   `cbor:"1,keyasint,omitempty"`
	Reading Reading `cbor:"2,keyasint,omitzero"`
}

// ring has each slot in the place that its number gives, so that a clock which was wrong
// for a while spoils no more than the slots of that while.
type ring []record

func (s Span) number(t time.Time) int64 { return max(0, t.Unix()) / int64(s.Step.Seconds()) }

func (r ring) at(number int64) *record { return &r[uint64(number)%uint64(len(r))] }

func (r ring) add(number int64, news Reading) {
	slot := r.at(number)
	if slot.Number != number {
		*slot = record{Number: number}
	}
	slot.Reading = Reading{slot.Reading.Sent + news.Sent, slot.Reading.Received + news.Received, news.Stored}
}

// Book is safe for concurrent use.
type Book struct {
	path string
	read func(context.Context) (Reading, error)
	log  *slog.Logger

	mu    sync.Mutex // guards what follows, and is held from a reading until it is used
	rings map[string]ring
	last  Reading
}

// Open returns the book in a file. Read gives counts that start from zero now. A file
// that cannot be used is logged and replaced, since no mail depends on it.
func Open(path string, read func(context.Context) (Reading, error), log *slog.Logger) *Book {
	b := &Book{path: path, read: read, log: log, rings: map[string]ring{}}
	var kept map[string]ring
	data, err := os.ReadFile(path)
	if err == nil {
		err = codec.Decode(data, &kept)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		log.Warn("cannot read the history of the operator's charts, so it starts again", "error", err)
	}
	for _, span := range Spans {
		if b.rings[span.Name] = kept[span.Name]; err != nil || len(kept[span.Name]) != span.Slots {
			b.rings[span.Name] = make(ring, span.Slots)
		}
	}
	return b
}

// Run takes a sample as each interval ends, and a last one when ctx does.
func (b *Book) Run(ctx context.Context) {
	for ctx.Err() == nil {
		end := time.Now().Truncate(Interval).Add(Interval)
		select {
		case <-time.After(time.Until(end)):
		case <-ctx.Done():
			end = time.Now()
		}
		if err := b.Sample(context.WithoutCancel(ctx), end.Add(-time.Nanosecond)); err != nil && ctx.Err() == nil {
			b.log.Warn("cannot add to the history of the operator's charts", "error", err)
		}
	}
}

// Sample adds all since the last sample to the slots of a time, and saves the book.
func (b *Book) Sample(ctx context.Context, at time.Time) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	now, err := b.read(ctx)
	if err != nil {
		return err
	}
	for _, span := range Spans {
		b.rings[span.Name].add(span.number(at), now.since(b.last))
	}
	b.last = now
	return durable.WriteFile(b.path, codec.Encode(b.rings))
}

// since takes a count that has fallen to have started again.
func (r Reading) since(last Reading) Reading {
	if r.Sent >= last.Sent && r.Received >= last.Received {
		r.Sent, r.Received = r.Sent-last.Sent, r.Received-last.Received
	}
	return r
}

// Show returns the slots of a span, the oldest first. The last is the present one, with
// all that has happened so far.
func (b *Book) Show(ctx context.Context, span Span, present time.Time) ([]Slot, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now, err := b.read(ctx)
	if err != nil {
		return nil, err
	}
	records, slots := append(ring{}, b.rings[span.Name]...), make([]Slot, span.Slots)
	records.add(span.number(present), now.since(b.last))
	for i := range slots {
		number := span.number(present) - int64(span.Slots-1-i)
		slots[i].Start = time.Unix(number*int64(span.Step.Seconds()), 0)
		if r := records.at(number); r.Number == number {
			slots[i].Known, slots[i].Reading = true, r.Reading
		}
	}
	return slots, nil
}
