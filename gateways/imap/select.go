package imap

import (
	"errors"
	"net"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/emersion/go-imap/v2"

	"example.org/ums/gateways/imap/internal/tree"
	"example.org/ums/gateways/imap/internal/view"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// selection is the folder that a session has selected.
type selection struct {
	*view.Selection
	id       ua.FolderID
	readOnly bool
	// rev2 says that the client is to hear nothing of \Recent.
	rev2     bool
	keywords keywords
	// saved is the result that "$" stands for (RFC 5182).
	saved *roaring.Bitmap
}

func (s *session) Select(name string, options *imap.SelectOptions) (*imap.SelectData, error) {
	s.agent.Refresh(s.ctx)
	folder, err := s.find(name)
	if err != nil {
		return nil, s.reply(err)
	}
	opened, err := s.account.views.Select(folder, !options.ReadOnly)
	if err != nil {
		return nil, s.reply(err)
	}
	s.selected = &selection{Selection: opened, id: folder.ID, readOnly: options.ReadOnly, rev2: s.rev2(), saved: roaring.New()}
	folder = opened.Folder()
	s.selected.keywords.learn(folder.Keywords)
	data := &imap.SelectData{
		NumMessages: opened.Count(), NumRecent: opened.CountRecent(), FirstUnseenSeqNum: opened.FirstUnseen(),
		UIDNext: imap.UID(folder.Next), UIDValidity: folder.Validity, Flags: s.selected.keywords.defined(),
	}
	if !options.ReadOnly {
		data.PermanentFlags = append(s.selected.keywords.defined(), imap.FlagWildcard)
	}
	if s.selected.rev2 {
		data.List = &imap.ListData{Mailbox: tree.Name(folder.Name), Delim: tree.Separator}
	}
	return data, nil
}

// Unselect cannot fail, or the library would stay in the selected state.
func (s *session) Unselect() error {
	if s.selected == nil {
		return nil
	}
	if err := s.selected.Close(); err != nil && !errors.Is(err, wire.NotFound) {
		s.server.log.Warn("cannot note which mail is recent", "user", s.agent.Address(), "error", err)
	}
	s.selected = nil
	return nil
}

func (s *session) isSelected(folder ua.FolderInfo) bool {
	return s.selected != nil && s.selected.id == folder.ID
}

// claimed returns how many copies are \Recent here and nowhere else.
func (f *selection) claimed() uint32 {
	if f.readOnly {
		return 0
	}
	return f.CountRecent()
}

// update looks at the selected folder again. IMAP has no way to say that it has
// been deleted, other than to hang up (RFC 2180 section 3.3).
func (s *session) update() error {
	if s.selected == nil {
		return view.ErrGone
	}
	err := s.selected.Update()
	if errors.Is(err, view.ErrGone) {
		s.conn.Bye("The selected folder has been deleted")
		return net.ErrClosed
	}
	return err
}

// resolve returns the copies that a command is about. By sequence number, they
// include those that have gone without the client's knowing.
func (s *session) resolve(set imap.NumSet) (*roaring.Bitmap, error) {
	if err := s.update(); err != nil {
		return nil, err
	}
	uids, ok := set.(imap.UIDSet)
	if !ok {
		return s.selected.BySequence(set.(imap.SeqSet)), nil
	}
	// A client may have learnt a UID on another connection. But "1:*" must not
	// grow, or it would delete mail that the user has never been shown.
	if s.selected.Ahead(uids) {
		if err := s.tellArrivals(); err != nil {
			return nil, err
		}
	}
	return s.selected.Present(s.selected.byUID(uids)), nil
}

func (f *selection) byUID(set imap.UIDSet) *roaring.Bitmap {
	if imap.IsSearchRes(set) {
		return f.saved
	}
	return f.ByUID(set)
}

// lacks reports whether any of some known copies has gone.
func (f *selection) lacks(some *roaring.Bitmap) bool { return !f.Present(some).Equals(some) }

// resolveToChange is resolve for a command that changes the folder.
func (s *session) resolveToChange(set imap.NumSet) (*roaring.Bitmap, error) {
	if s.selected != nil && s.selected.readOnly {
		return nil, errReadOnly
	}
	return s.resolve(set)
}
