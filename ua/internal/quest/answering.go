package quest

import (
	"bytes"
	"context"
	"errors"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/ta/wire"
)

const (
	// promiseAfter is how long a search may take before the source promises a reply.
	promiseAfter = 50 * time.Millisecond
	// gatherFor is how long it then holds records back, so that many share a reply.
	gatherFor = time.Second
	// repeatEvery is how often it repeats its promise while it finds nothing. So each
	// side notices when the other has gone.
	repeatEvery = 5 * time.Second
	// pageSize is the bytes of records in one reply.
	pageSize = 192 << 10
)

// goOn is an asker's response to a reply, if it is there and wants more.
var goOn = []byte{1}

var errEnough = errors.New("the asker wants no more")

// attend answers a query and, while it stands, each change of the source.
func (s *server) attend(q *inquiry) {
	defer s.docket.close(q)
	var sent map[ID]bool
	for first := true; ; first = false {
		matched, count, err := s.answer(q, sent)
		if s.Asked != nil && (first || count > 0) {
			s.Asked(q.query.Filter, count)
		}
		if !q.query.Standing {
			return
		}
		// After a failure, a renewal shows that there is a way to the asker again.
		retry := q.renewed
		if err == nil {
			sent, retry = matched, nil
		}
		select {
		case <-q.changed:
		case <-retry:
		case <-q.life.Done():
			return
		}
	}
}

// answer sends the records that match and are not in sent. It returns all that
// matched, and how many it sent. A source that soon finds nothing stays silent.
func (s *server) answer(q *inquiry, sent map[ID]bool) (map[ID]bool, int, error) {
	ctx, stop := context.WithCancel(q.patience)
	found := s.search(ctx, q.query.Filter, q.channel.Handle, sent)
	defer func() { stop(); <-found.done }()
	var (
		count int
		spoke time.Time
	)
	for pause := promiseAfter; ; pause = gatherFor {
		select {
		case <-found.done:
		case <-time.After(pause):
		case <-q.life.Done():
			return nil, count, q.life.Err()
		}
		records, stage := found.take()
		due := !spoke.IsZero() // A promise must be closed.
		if stage == Promised {
			due = time.Since(spoke) >= repeatEvery
		}
		if due || len(records) > 0 {
			n, err := s.sendAll(q, records, stage)
			if count += n; err != nil {
				return nil, count, err
			}
			spoke = time.Now()
		}
		if stage != Promised {
			return found.matched, count, nil
		}
	}
}

// sendAll sends records in as few replies as hold them, the last with the stage.
func (s *server) sendAll(q *inquiry, records []Record, stage Stage) (count int, err error) {
	for {
		reply := Reply{Channel: q.channel, Records: firstPage(records[count:])}
		last := count+len(reply.Records) == len(records)
		if last {
			reply.Stage = stage
		}
		err := s.send(q, reply)
		if err == nil || errors.Is(err, errEnough) {
			count += len(reply.Records)
		}
		if last || err != nil {
			return count, err
		}
	}
}

func firstPage(records []Record) []Record {
	size := 0
	for i, record := range records {
		if size += len(codec.Encode(record)); size > pageSize {
			return records[:i]
		}
	}
	return records
}

// send tries for about half a minute. The asker takes a repeat for what it is.
func (s *server) send(q *inquiry, reply Reply) error {
	const firstPause, lastPause = 250 * time.Millisecond, 16 * time.Second
	sealed, err := reply.Seal(q.query.Key)
	if err != nil {
		return err
	}
	for pause := firstPause; ; pause *= 2 {
		response, err := s.session.Relay(q.life, *q.trail.Load(), sealed)
		switch {
		case err == nil && !bytes.Equal(response, goOn):
			return errEnough
		case err == nil || wire.Final(err) || pause > lastPause:
			return err
		}
		select {
		case <-time.After(pause):
		case <-q.life.Done():
			return q.life.Err()
		}
	}
}
