package imap

import (
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"

	"example.org/ums/gateways/imap/internal/section"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

const (
	// maxSections bounds the sections that one FETCH asks for of each message.
	maxSections = 200
	// maxSelections bounds those that pick header fields, as each is made in memory.
	maxSelections = 16
)

// fetch is one FETCH in progress.
type fetch struct {
	*session
	writer *imapserver.FetchWriter
	items  *imap.FetchOptions
	wants  ua.Wants
	// pickers go with the sections if all are of brief header fields, and are otherwise nil.
	pickers []section.Picker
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

// Fetch leaves out content that cannot be read, with a warning. Clients give up
// on a folder at a NO, so that is only for a command that brought none.
func (s *session) Fetch(w *imapserver.FetchWriter, set imap.NumSet, items *imap.FetchOptions) error {
	if err := checkSections(items); err != nil {
		return s.reply(err)
	}
	named, err := s.resolve(set)
	if err != nil {
		return s.reply(err)
	}
	f := &fetch{session: s, writer: w, items: items, marks: !s.selected.readOnly && reads(items)}
	if f.foresee(); f.wants == (ua.Wants{}) && items.UID && items.Flags && !items.InternalDate {
		return s.reply(s.tellAllFlags(roaring.Values(named)))
	}
	for p := range f.each(named) {
		if err := f.message(p); err != nil {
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

func checkSections(items *imap.FetchOptions) error {
	selections := 0
	for _, item := range items.BodySection {
		if len(item.HeaderFields)+len(item.HeaderFieldsNot) > 0 {
			selections++
		}
	}
	if selections > maxSelections || len(items.BodySection)+len(items.BinarySection)+len(items.BinarySectionSize) > maxSections {
		return wire.TooLarge.Errorf("one FETCH can ask for %d sections at most, and %d with HEADER.FIELDS", maxSections, maxSelections)
	}
	return nil
}

// reads reports whether a FETCH does more than peek.
func reads(items *imap.FetchOptions) bool {
	return slices.ContainsFunc(items.BodySection, func(item *imap.FetchItemBodySection) bool { return !item.Peek }) ||
		slices.ContainsFunc(items.BinarySection, func(item *imap.FetchItemBinarySection) bool { return !item.Peek })
}

// message serves one message, and fails only if the command cannot go on.
func (f *fetch) message(p prepared) error {
	c := p.Copy
	if p.err != nil {
		return f.miss(c, p.err)
	}
	withFlags := f.items.Flags
	if f.marks && !ua.Seen.In(c.Flags) {
		c.Flags, f.read, withFlags = append(slices.Clip(c.Flags), ua.Seen), append(f.read, c.Number), true
	}
	w, err := f.start(c, withFlags)
	if err != nil {
		return err
	}
	if err := f.write(w, p.content); err != nil {
		f.breakOff(c, err)
	}
	f.served = true
	return w.Close()
}

// start begins a response with the items that can always be had.
func (f *fetch) start(c ua.Copy, withFlags bool) (*imapserver.FetchResponseWriter, error) {
	if withFlags {
		f.selected.Told(c)
		if err := f.tellKeywords(c.Flags); err != nil {
			return nil, err
		}
	}
	w := f.writer.CreateMessage(f.selected.Sequence(c.Number))
	if f.items.UID {
		w.WriteUID(imap.UID(c.Number))
	}
	if withFlags {
		w.WriteFlags(f.selected.flags(c))
	}
	if f.items.InternalDate {
		w.WriteInternalDate(c.Received)
	}
	return w, nil
}

// miss answers for a message whose content cannot be had. It still gives the
// flags, as a client that syncs takes a message that is not listed for deleted.
func (f *fetch) miss(c ua.Copy, why error) error {
	if err := errors.Join(f.ctx.Err(), f.update()); err != nil {
		return err
	}
	if _, present := f.selected.Copy(c.Number); !present {
		f.expunged = true
		return nil
	}
	missed := f.explain(why)
	if f.missed = missed; missed.Code == imap.ResponseCodeUnknownCTE {
		f.refused = missed
	}
	err := f.conn.Untagged("NO [%s] The message with UID %d cannot be read: %s", missed.Code, c.Number, missed.Text)
	if err != nil || !f.items.Flags && !f.items.UID {
		return err
	}
	w, err := f.start(c, f.items.Flags)
	if err != nil {
		return err
	}
	return w.Close()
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
