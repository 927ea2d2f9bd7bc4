package imap

import (
	"errors"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"

	"example.org/ums/gateways/imap/internal/tree"
	"example.org/ums/gateways/imap/internal/view"
	"example.org/ums/ua"
)

func (s *session) List(w *imapserver.ListWriter, reference string, patterns []string, options *imap.ListOptions) error {
	if len(patterns) == 0 { // This asks for the separator: RFC 9051 section 6.3.9.
		return w.WriteList(&imap.ListData{Attrs: []imap.MailboxAttr{imap.MailboxAttrNoSelect}, Delim: tree.Separator})
	}
	s.agent.Refresh(s.ctx)
	entries, err := s.list(tree.Query{Reference: reference, Patterns: patterns, ListOptions: *options, Lsub: s.conn.Command() == "LSUB"})
	if err != nil {
		return s.reply(err)
	}
	for _, entry := range entries {
		if options.ReturnStatus != nil && entry.Folder != nil {
			entry.Status, err = s.status(entry.Name, *entry.Folder, options.ReturnStatus)
			if err != nil && !errors.Is(err, view.ErrGone) {
				return s.reply(err)
			}
		}
		if err := w.WriteList(&entry.ListData); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) list(query tree.Query) ([]tree.Entry, error) {
	folders, err := s.agent.Folders()
	if err != nil {
		return nil, err
	}
	subscriptions, err := s.agent.Subscriptions()
	if err != nil {
		return nil, err
	}
	return tree.New(folders, subscriptions).List(query)
}

func (s *session) Status(name string, options *imap.StatusOptions) (*imap.StatusData, error) {
	s.agent.Refresh(s.ctx)
	folder, err := s.find(name)
	if err != nil {
		return nil, s.reply(err)
	}
	data, err := s.status(name, folder, options)
	return data, s.reply(err)
}

func (s *session) status(name string, folder ua.FolderInfo, options *imap.StatusOptions) (*imap.StatusData, error) {
	data := &imap.StatusData{
		Mailbox: name, UIDNext: imap.UID(folder.Next), UIDValidity: folder.Validity,
		NumMessages: new(uint32(folder.Messages)), NumUnseen: new(uint32(folder.Unseen)), NumDeleted: new(uint32(folder.Deleted)),
		Size: &folder.Size, AppendLimit: new(s.AppendLimit()), NumRecent: new(uint32), DeletedStorage: new(int64),
	}
	// Only these two need a look inside.
	recent, storage := options.NumRecent && folder.Messages > 0 && folder.Recent < folder.Next, options.DeletedStorage && folder.Deleted > 0
	if recent || storage {
		look, err := s.account.views.Select(folder, false)
		if err != nil {
			return nil, err
		}
		defer look.Close()
		if *data.NumRecent = look.CountRecent(); storage {
			*data.DeletedStorage = s.deletedStorage(look)
		}
	}
	if s.isSelected(folder) {
		*data.NumRecent += s.selected.claimed()
	}
	return data, nil
}

// deletedStorage estimates what EXPUNGE would free, in the units of a quota (RFC
// 9208 section 4.1.4).
func (s *session) deletedStorage(look *view.Selection) int64 {
	var total int64
	for n := range roaring.Values(roaring.And(look.Deleted(), look.All())) {
		c, _ := look.Copy(ua.Number(n))
		if size, err := s.agent.MailSize(s.ctx, c); err == nil {
			total += size
		}
	}
	return total / 1024
}
