package archive

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"example.org/ums/ua/intake"
)

// fetch imports messages. Their flags and dates are asked for apart, since a
// server may send those after a body, which is not kept in memory.
func (s *remote) fetch(ctx context.Context, w *wanted, uids []imap.UID) error {
	described, err := s.client.Fetch(imap.UIDSetNum(uids...), &imap.FetchOptions{Flags: true, InternalDate: true}).Collect()
	if err != nil {
		return serverFailed(err)
	}
	details := map[imap.UID]*imapclient.FetchMessageBuffer{}
	for _, d := range described {
		details[d.UID] = d
	}
	var there imap.UIDSet
	for _, uid := range uids {
		if details[uid] == nil {
			w.settle(uid) // It has been deleted meanwhile.
		} else {
			there.AddNum(uid)
		}
	}
	if len(there) == 0 {
		return nil
	}
	if err := s.bodies(ctx, w, there, details); err != nil {
		return err
	}
	if slices.ContainsFunc(w.uids, there.Contains) {
		return serverFailed(errors.New("it did not send a message that it lists"))
	}
	return nil
}

func (s *remote) bodies(ctx context.Context, w *wanted, uids imap.UIDSet, details map[imap.UID]*imapclient.FetchMessageBuffer) error {
	command := s.client.Fetch(uids, &imap.FetchOptions{BodySection: []*imap.FetchItemBodySection{{Peek: true}}})
	for message := command.Next(); message != nil; message = command.Next() {
		uid, body := nextBody(message)
		d := details[uid]
		if body == nil || d == nil || d.InternalDate.IsZero() {
			continue
		}
		m := intake.Message{Name: w.describe(uid), Folder: w.folder, Received: d.InternalDate, Key: s.key(w.mailbox, uid), Mail: body, Size: body.left}
		for _, flag := range d.Flags {
			m.Flags = append(m.Flags, string(flag))
		}
		m.Flags = mendFlags(m.Flags)
		switch err := s.to.Add(ctx, m); {
		case body.err != nil:
			// The client has failed, and the command with it.
			return serverFailed(body.err)
		case errors.Is(err, intake.ErrUnreadable):
			s.to.Fail(m.Name, err)
		case err != nil:
			s.hangUp()
			command.Close()
			return err
		}
		s.losses = 0
		w.settle(uid)
	}
	return serverFailed(command.Close())
}

func nextBody(message *imapclient.FetchMessageData) (uid imap.UID, _ *literal) {
	for item := message.Next(); item != nil; item = message.Next() {
		switch item := item.(type) {
		case imapclient.FetchItemDataUID:
			uid = item.UID
		case imapclient.FetchItemDataBodySection:
			if item.Literal != nil {
				return uid, &literal{reader: item.Literal, left: item.Literal.Size()}
			}
		}
	}
	return uid, nil
}

// literal fails if it is cut short. The client's own reader just ends.
type literal struct {
	reader io.Reader
	left   int64
	err    error
}

func (l *literal) Read(p []byte) (int, error) {
	n, err := l.reader.Read(p)
	if l.left -= int64(n); errors.Is(err, io.EOF) && l.left > 0 {
		err = io.ErrUnexpectedEOF
	}
	if !errors.Is(err, io.EOF) {
		l.err = err
	}
	return n, err
}
