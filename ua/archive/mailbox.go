package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/emersion/go-imap/v2"
)

const (
	// fetchStep is how many messages one command asks for.
	fetchStep = 256
	// maxLosses is how many messages in a row may fail before the server, and not
	// they, must be at fault.
	maxLosses = 10
)

// errServer marks trouble at the IMAP server, or on the way to it.
var errServer = errors.New("the IMAP server failed")

func serverFailed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", errServer, err)
}

func (s *remote) key(m mailbox, uid imap.UID) string {
	return fmt.Sprintf("imap %q %q %q %d %d", s.account.user, s.account.server(), m.name, m.validity, uid)
}

// open selects a mailbox read-only, so that nothing at the server changes.
func (s *remote) open(m mailbox) (*imap.SelectData, error) {
	return s.client.Select(m.name, &imap.SelectOptions{ReadOnly: true}).Wait()
}

func (s *remote) reconnect(ctx context.Context) (err error) {
	s.client.Close()
	s.client, err = s.account.connect(ctx)
	return err
}

// contents opens a mailbox, and returns its UIDs in order.
func (s *remote) contents(m *mailbox) ([]imap.UID, error) {
	opened, err := s.open(*m)
	if err != nil || opened.NumMessages == 0 {
		return nil, err
	}
	m.validity = opened.UIDValidity
	var uids []imap.UID
	all := s.client.Fetch(imap.SeqSet{{Start: 1, Stop: 0}}, &imap.FetchOptions{UID: true})
	for message := all.Next(); message != nil; message = all.Next() {
		if data, err := message.Collect(); err == nil && data.UID != 0 {
			uids = append(uids, data.UID)
		}
	}
	slices.Sort(uids)
	return slices.Compact(uids), all.Close()
}

func (s *remote) mailbox(ctx context.Context, m mailbox) error {
	uids, err := s.contents(&m)
	if err != nil {
		if err := s.reconnect(ctx); err != nil {
			return err
		}
		if uids, err = s.contents(&m); err != nil {
			s.to.Fail(m.name, err)
			return ctx.Err()
		}
	}
	if len(uids) == 0 {
		return s.keep(ctx, m.folder)
	}
	done := 0
	for step := range slices.Chunk(uids, fetchStep) {
		keys := make([]string, len(step))
		for i, uid := range step {
			keys[i] = s.key(m, uid)
		}
		present, err := s.to.Skip(ctx, m.folder, keys)
		if err != nil {
			return err
		}
		w := &wanted{mailbox: m}
		for i, uid := range step {
			if !present[i] {
				w.uids = append(w.uids, uid)
			}
		}
		done += len(step)
		w.report = func() { s.Watcher.Progress(m.folder, int64(done-len(w.uids)), int64(len(uids))) }
		if err := s.fetchAll(ctx, w); err != nil {
			return err
		}
	}
	return nil
}

// wanted is messages of a mailbox that have yet to be fetched.
type wanted struct {
	mailbox
	uids   []imap.UID
	report func()
}

func (w *wanted) settle(uid imap.UID) {
	w.uids = slices.DeleteFunc(w.uids, func(other imap.UID) bool { return other == uid })
	w.report()
}

// fetchAll outlasts a broken connection, and a message that the server cannot
// give, at which some hang up. After trouble it asks for one message alone, and
// only if that fails too does it give the message up.
func (s *remote) fetchAll(ctx context.Context, w *wanted) error {
	w.report()
	for alone := false; len(w.uids) > 0; {
		asked := slices.Clone(w.uids)
		if alone {
			asked = asked[:1]
		}
		err := s.fetch(ctx, w, asked)
		if err == nil {
			alone = false
			continue
		}
		if !errors.Is(err, errServer) || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), err)
		}
		if alone && slices.Contains(w.uids, asked[0]) {
			s.to.Fail(w.describe(asked[0]), err)
			if s.losses++; s.losses == maxLosses {
				return fmt.Errorf("%d messages in a row failed: %w", maxLosses, err)
			}
			w.settle(asked[0])
		}
		alone = true
		if err := s.resume(ctx, w.mailbox); err != nil {
			return err
		}
	}
	return nil
}

func (m mailbox) describe(uid imap.UID) string { return fmt.Sprintf("%s, UID %d", m.name, uid) }

func (s *remote) resume(ctx context.Context, m mailbox) error {
	if err := s.reconnect(ctx); err != nil {
		return err
	}
	opened, err := s.open(m)
	if err == nil && opened.UIDValidity != m.validity {
		return fmt.Errorf("%s was renumbered at the server during the import", m.name)
	}
	return serverFailed(err)
}
