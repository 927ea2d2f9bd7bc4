package imap

import (
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"

	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// maxSections bounds the sections that one FETCH asks for of each message.
const maxSections = 200

// fetch is one FETCH in progress.
type fetch struct {
	*session
	writer *imapserver.FetchWriter
	items  *imap.FetchOptions
	// marks says that it makes what it serves \Seen, and read has what it has so made.
	marks bool
	read  []ua.Number
	// served says that a message was, and missed is why the last that was not.
	served bool
	missed error
	// expunged says that a message had gone, and its content with it.
	expunged bool
	// refused is a reason to end in NO, whatever else was served.
	refused error
}

// Fetch leaves out a message that cannot be read, with a warning. Clients give
// up on a folder at a NO, so that is only for a command that brought nothing.
func (s *session) Fetch(w *imapserver.FetchWriter, set imap.NumSet, items *imap.FetchOptions) error {
	if len(items.BodySection)+len(items.BinarySection)+len(items.BinarySectionSize) > maxSections {
		return s.reply(wire.TooLarge.Errorf("one FETCH can ask for %d sections at most", maxSections))
	}
	named, err := s.resolve(set)
	if err != nil {
		return s.reply(err)
	}
	f := &fetch{session: s, writer: w, items: items, marks: !s.selected.readOnly && reads(items)}
	for n := range roaring.Values(named) {
		if err := f.message(ua.Number(n)); err != nil {
			return s.reply(err)
		}
	}
	if len(f.read) > 0 {
		if err := s.confirm(s.agent.ChangeFlags(s.selected.id, f.read, ua.FlagChange{Add: []ua.Flag{ua.Seen}})); err != nil {
			return err
		}
	}
	if _, bySequence := set.(imap.SeqSet); bySequence && f.expunged {
		return errExpunged // RFC 2180 section 4.1.2
	}
	if f.served || f.refused != nil {
		return f.refused
	}
	return f.missed
}

// reads reports whether a FETCH does more than peek.
func reads(items *imap.FetchOptions) bool {
	return slices.ContainsFunc(items.BodySection, func(item *imap.FetchItemBodySection) bool { return !item.Peek }) ||
		slices.ContainsFunc(items.BinarySection, func(item *imap.FetchItemBinarySection) bool { return !item.Peek })
}

// message serves one message, and fails only if the command cannot go on.
func (f *fetch) message(n ua.Number) error {
	c, _ := f.selected.Copy(n)
	content, err := f.prepare(c)
	if err != nil {
		return f.miss(n, err)
	}
	withFlags := f.items.Flags
	if f.marks && !slices.Contains(c.Flags, ua.Seen) {
		c.Flags, f.read, withFlags = append(slices.Clip(c.Flags), ua.Seen), append(f.read, n), true
	}
	if withFlags {
		f.selected.Told(c)
		if err := f.tellKeywords(c.Flags); err != nil {
			return err
		}
	}
	f.served = true
	w := f.writer.CreateMessage(f.selected.Sequence(n))
	if f.items.UID {
		w.WriteUID(imap.UID(n))
	}
	if withFlags {
		w.WriteFlags(f.selected.flags(c))
	}
	if f.items.InternalDate {
		w.WriteInternalDate(c.Received)
	}
	if err := f.write(w, content); err != nil {
		f.breakOff(c, err)
	}
	return w.Close()
}

func (f *fetch) miss(n ua.Number, why error) error {
	if err := errors.Join(f.ctx.Err(), f.update()); err != nil {
		return err
	}
	if _, present := f.selected.Copy(n); !present {
		f.expunged = true
		return nil
	}
	missed := f.explain(why)
	if missed.Code == imap.ResponseCodeUnknownCTE {
		f.refused = missed
		return nil
	}
	f.missed = missed
	return f.conn.Untagged("NO [%s] The message with UID %d cannot be read: %s", missed.Code, n, missed.Text)
}

// breakOff ends the connection, for a literal cannot be taken back and must not
// be filled up.
func (f *fetch) breakOff(c ua.Copy, why error) {
	if !f.conn.Ended() && f.ctx.Err() == nil {
		f.server.broken.note(holding{f.agent.Address(), c.Message}, why)
		f.server.log.Warn("a message broke off while it was fetched", "user", f.agent.Address(), "message", c.Message, "error", why)
	}
	f.conn.Close()
}
