package imap

import (
	"errors"
	"strings"

	"github.com/emersion/go-imap/v2"

	"example.org/ums/gateways/imap/internal/tree"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// parseName leaves it to the agent, which ignores letter case, to know INBOX and
// Sent. A separator at the end only says that folders will be made below (RFC
// 9051 section 6.3.4).
func parseName(name string) (ua.Folder, error) {
	folder, err := ua.ParseFolder(strings.TrimSuffix(name, string(tree.Separator)))
	return folder, wire.Invalid.Wrap(err)
}

// find looks a folder up, and if it is not there, looks again with the news
// from the user's other devices.
func (s *session) find(name string) (ua.FolderInfo, error) {
	parsed, err := parseName(name)
	if err != nil {
		return ua.FolderInfo{}, err
	}
	folder, err := s.agent.Folder(parsed)
	if errors.Is(err, wire.NotFound) {
		s.agent.Refresh(s.ctx)
		folder, err = s.agent.Folder(parsed)
	}
	if errors.Is(err, wire.NotFound) {
		err = wire.NotFound.Errorf("There is no such folder")
	}
	return folder, err
}

// destination finds a folder to put mail in.
func (s *session) destination(name string) (ua.FolderInfo, error) {
	folder, err := s.find(name)
	if errors.Is(err, wire.NotFound) {
		err = no(imap.ResponseCodeTryCreate, err.Error())
	}
	return folder, err
}

func (*session) Namespace() (*imap.NamespaceData, error) {
	return &imap.NamespaceData{Personal: []imap.NamespaceDescriptor{{Delim: tree.Separator}}}, nil
}

func (s *session) Create(name string, options *imap.CreateOptions) error {
	if len(options.SpecialUse) > 0 {
		return no("USEATTR", "Only the standard folders have a special use")
	}
	return s.change(name, s.agent.CreateFolder)
}

func (s *session) Delete(name string) error {
	folder, err := s.find(name)
	if err == nil {
		err = s.agent.DeleteFolder(folder.Name)
	}
	if err == nil && s.isSelected(folder) {
		err = s.Unselect()
	}
	return s.confirm(err)
}

func (s *session) Rename(name, newName string, _ *imap.RenameOptions) error {
	to, err := parseName(newName)
	if err != nil {
		return s.reply(err)
	}
	return s.change(name, func(from ua.Folder) error { return s.agent.RenameFolder(from, to) })
}

func (s *session) Subscribe(name string) error {
	return s.change(name, func(folder ua.Folder) error { return s.agent.Subscribe(folder, true) })
}

func (s *session) Unsubscribe(name string) error {
	return s.change(name, func(folder ua.Folder) error { return s.agent.Subscribe(folder, false) })
}

func (s *session) change(name string, change func(ua.Folder) error) error {
	folder, err := parseName(name)
	if err == nil {
		err = change(folder)
	}
	return s.confirm(err)
}
