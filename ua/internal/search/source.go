package search

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"sync/atomic"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/reading"
	"example.org/ums/ua/internal/shelf"
)

var errUnwanted = errors.New("this body is fetched only when asked for")

// mailSource is [reading.Mail] for one operation on many messages. Once that has
// found the server out of reach, it does not wait for it again.
type mailSource struct {
	device *device.Device
	// unasked is set if no user waits for the operation.
	unasked bool
	offline atomic.Pointer[error]
}

// each opens a few messages in turn. It reads them in one transaction, since that
// costs more than a small message does.
func (s *mailSource) each(ctx context.Context, ids []tism.ID) iter.Seq2[*io.SectionReader, error] {
	type stored struct {
		message shelf.Message
		tism    *tism.TISM
		err     error
	}
	return func(yield func(*io.SectionReader, error) bool) {
		all, failure := device.ViewFull(s.device, func(tx device.Tx) ([]stored, error) {
			all := make([]stored, len(ids))
			for i, id := range ids {
				all[i].tism, _ = tx.TISM(id)
				all[i].message, all[i].err = tx.Message(id)
			}
			return all, nil
		})
		for i := range ids {
			mail, err := (*io.SectionReader)(nil), failure
			if err == nil {
				err = all[i].err
			}
			if err == nil {
				mail, err = s.open(ctx, all[i].message, all[i].tism)
			}
			if !yield(mail, err) {
				return
			}
		}
	}
}

func (s *mailSource) open(ctx context.Context, m shelf.Message, t *tism.TISM) (*io.SectionReader, error) {
	if m.Size <= tism.MaxSmall || s.device.Bodies.Has(m.ID) {
		return reading.MailOf(ctx, s.device, m, t)
	}
	if offline := s.offline.Load(); offline != nil {
		return nil, *offline
	}
	if s.unasked {
		left, err := device.Peek(s.device, func(tx device.Tx) bool { return tx.LeftWithPoster(m.ID, t.Strategy) })
		if err != nil || left || m.In(shelf.Refused) {
			return nil, cmp.Or(err, errUnwanted)
		}
	}
	mail, err := reading.MailOf(ctx, s.device, m, t)
	if s.note(err) != nil {
		return nil, err
	}
	return io.NewSectionReader(remoteMail{mail, s}, 0, mail.Size()), nil
}

func (s *mailSource) note(err error) error {
	if errors.Is(err, device.ErrOffline) {
		s.offline.Store(&err)
	}
	return err
}

// remoteMail tells its source how fetching went.
type remoteMail struct {
	mail   *io.SectionReader
	source *mailSource
}

func (m remoteMail) ReadAt(p []byte, offset int64) (int, error) {
	n, err := m.mail.ReadAt(p, offset)
	return n, m.source.note(err)
}
