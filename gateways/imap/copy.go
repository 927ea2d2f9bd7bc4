package imap

import (
	"context"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"

	"example.org/ums/gateways/imap/internal/recode"
	"example.org/ums/gateways/imap/internal/view"
	"example.org/ums/ua"
)

func (*session) AppendLimit() uint32 { return MaxMessage }

// Append relies on the guard for a message that breaks off to end in an error.
func (s *session) Append(name string, mail imap.LiteralReader, options *imap.AppendOptions) (*imap.AppendData, error) {
	flags, err := parseFlags(options.Flags)
	if err != nil {
		return nil, s.reply(err)
	}
	to, err := s.destination(name)
	if err != nil {
		return nil, s.reply(err)
	}
	paced := s.server.gate.Pace(s.ctx, s.agent.Address(), mail)
	defer paced.Done()
	filing := ua.Filing{Mail: paced, Flags: flags, Received: options.Time}
	if s.conn.BinaryMessage() {
		filing.Mail = recode.Binary(paced)
	}
	number, err := s.agent.Append(s.ctx, to.ID, filing)
	return &imap.AppendData{UID: imap.UID(number), UIDValidity: to.Validity}, s.confirm(err)
}

func (s *session) Copy(set imap.NumSet, name string) (*imap.CopyData, error) {
	named, err := s.resolve(set)
	if err != nil {
		return nil, s.reply(err)
	}
	return s.transfer(named, name, s.agent.CopyTo)
}

// Move leaves it to Poll to tell the client what has gone.
func (s *session) Move(w *imapserver.MoveWriter, set imap.NumSet, name string) error {
	named, err := s.resolveToChange(set)
	if err != nil {
		return s.reply(err)
	}
	data, err := s.transfer(named, name, s.agent.MoveTo)
	if data == nil {
		return err
	}
	return w.WriteCopyData(data)
}

// carrier is [ua.Agent.CopyTo] or [ua.Agent.MoveTo].
type carrier func(ctx context.Context, from ua.FolderID, numbers []ua.Number, to ua.FolderID) ([]ua.Pair, error)

// transfer returns no data if there was nothing to carry, as COPYUID cannot be empty.
func (s *session) transfer(named *roaring.Bitmap, name string, carry carrier) (*imap.CopyData, error) {
	to, err := s.destination(name)
	if err != nil {
		return nil, s.reply(err)
	}
	if s.selected.lacks(named) {
		return nil, errExpunged // RFC 2180 section 4.4.1
	}
	pairs, err := carry(s.ctx, s.selected.id, view.Numbers(named), to.ID)
	if err := s.confirm(err); err != nil || len(pairs) == 0 {
		return nil, err
	}
	data := &imap.CopyData{UIDValidity: to.Validity}
	for _, pair := range pairs {
		data.SourceUIDs, data.DestUIDs = extend(data.SourceUIDs, pair.From), extend(data.DestUIDs, pair.To)
	}
	return data, nil
}

// extend keeps the order, by which the two sets of a COPYUID are paired (RFC
// 4315 section 3), where AddNum would sort.
func extend(set imap.UIDSet, n ua.Number) imap.UIDSet {
	if last := len(set) - 1; last >= 0 && set[last].Stop+1 == imap.UID(n) {
		set[last].Stop++
		return set
	}
	return append(set, imap.UIDRange{Start: imap.UID(n), Stop: imap.UID(n)})
}
