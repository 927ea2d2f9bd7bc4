package search

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"sync/atomic"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/index"
	"example.org/ums/ua/internal/reading"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/uplink"
)

var errUnwanted = errors.New("this body is fetched only when asked for")

// Purpose decides which bodies are worth fetching.
type Purpose int

const (
	// Reading fetches any.
	Reading Purpose = iota
	// searching leaves a body with its poster until the user has read the post.
	searching
	// idling leaves it there even then, and fetches nothing that was refused.
	idling
)

// mailSource is [reading.Mail] for one operation on many messages. Once that has
// found the server out of reach, it does not wait for it again.
type mailSource struct {
	device  *device.Device
	purpose Purpose
	offline atomic.Pointer[error]
}

// Mail opens a message as a search does, so perhaps only its head.
func Mail(ctx context.Context, d *device.Device, id tism.ID) (mail *io.SectionReader, err error) {
	for mail, err = range (&mailSource{device: d, purpose: searching}).each(ctx, []tism.ID{id}) {
		if errors.Is(err, index.ErrExcerpt) {
			err = nil
		}
	}
	return mail, err
}

// each opens a few messages in turn. It reads them in one transaction, since that
// costs more than a small message does.
func (s *mailSource) each(ctx context.Context, ids []tism.ID) iter.Seq2[*io.SectionReader, error] {
	type stored struct {
		message reading.Stored
		err     error
	}
	return func(yield func(*io.SectionReader, error) bool) {
		all, failure := device.ViewFull(s.device, func(tx device.Tx) ([]stored, error) {
			all := make([]stored, len(ids))
			for i, id := range ids {
				all[i].message, all[i].err = reading.LookUp(tx, id)
			}
			return all, nil
		})
		for i := range ids {
			mail, err := (*io.SectionReader)(nil), failure
			if err == nil {
				err = all[i].err
			}
			if err == nil {
				mail, err = s.open(ctx, all[i].message)
			}
			if !yield(mail, err) {
				return
			}
		}
	}
}

func (s *mailSource) open(ctx context.Context, m reading.Stored) (*io.SectionReader, error) {
	if m.Size <= tism.MaxSmall || m.Unreadable || s.device.Bodies.Has(m.ID) {
		return m.Mail(ctx, s.device, nil)
	}
	if s.purpose == idling && m.In(shelf.Refused) {
		return nil, errUnwanted
	}
	read := slices.ContainsFunc(m.Copies, func(c shelf.Copy) bool { return shelf.Seen.In(c.Flags) })
	if s.purpose == idling || s.purpose == searching && !read {
		if left, err := device.Peek(s.device, func(tx device.Tx) bool { return tx.LeftWithPoster(m.ID, m.TISM.Strategy) }); err != nil {
			return nil, err
		} else if left {
			excerpt, err := m.Presented(nil).Excerpt()
			return excerpt, cmp.Or(err, index.ErrExcerpt)
		}
	}
	if offline := s.offline.Load(); offline != nil {
		return nil, *offline
	}
	mail, err := m.Mail(ctx, s.device, nil)
	if s.note(err) != nil {
		return nil, err
	}
	return io.NewSectionReader(remoteMail{mail, s}, 0, mail.Size()), nil
}

func (s *mailSource) note(err error) error {
	if errors.Is(err, uplink.ErrOffline) {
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
