package archive

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
)

// remote is the import of an IMAP account.
type remote struct {
	*reading
	account account
	client  *imapclient.Client
	hangUp  func()
	// losses counts the messages that failed since one did not.
	losses int
}

// mailbox is a folder at the server, and where its mail goes.
type mailbox struct {
	name, folder string
	validity     uint32
}

func (r *reading) remote(ctx context.Context, url string) error {
	a, err := parseAccount(url)
	if a.authorities = r.Authorities; err == nil && a.password == "" {
		a.password, err = r.Password(a.String())
	}
	if err != nil {
		return err
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	s := &remote{reading: r, account: a, hangUp: hangUp}
	if s.client, err = a.connect(ctx); err != nil {
		return err
	}
	mailboxes, err := s.mailboxes()
	if err != nil {
		return err
	}
	for _, m := range mailboxes {
		if err := s.mailbox(ctx, m); err != nil {
			return err
		}
	}
	_ = s.client.Logout().Wait() // All has been read.
	return nil
}

// specialUses names the folders of RFC 6154 as [usualNames] does.
var specialUses = map[imap.MailboxAttr]string{
	imap.MailboxAttrArchive: "Archive", imap.MailboxAttrDrafts: "Drafts", imap.MailboxAttrJunk: "Junk",
	imap.MailboxAttrSent: "Sent", imap.MailboxAttrTrash: "Trash",
}

func hasAttr(box *imap.ListData, attrs ...imap.MailboxAttr) bool {
	return slices.ContainsFunc(box.Attrs, func(attr imap.MailboxAttr) bool { return slices.Contains(attrs, attr) })
}

// mailboxes returns those to import.
func (s *remote) mailboxes() ([]mailbox, error) {
	offered := s.client.Caps()
	listed, err := s.client.List("", "*", &imap.ListOptions{ReturnSpecialUse: offered.Has(imap.CapSpecialUse) && offered.Has(imap.CapListExtended)}).Collect()
	spaces := &imap.NamespaceData{}
	if err == nil && offered.Has(imap.CapNamespace) {
		spaces, err = s.client.Namespace().Wait()
	}
	if err != nil {
		return nil, fmt.Errorf("listing the folders of %s: %w", s.account, err)
	}
	if chosen := s.choose(listed, spaces); len(chosen) > 0 {
		return chosen, nil
	}
	return nil, errors.New("the account has no such folder; leave it out of the URL to import them all")
}

func (s *remote) choose(listed []*imap.ListData, spaces *imap.NamespaceData) (chosen []mailbox) {
	slices.SortFunc(listed, func(a, b *imap.ListData) int { return strings.Compare(a.Mailbox, b.Mailbox) })
	listed = slices.CompactFunc(listed, func(a, b *imap.ListData) bool { return a.Mailbox == b.Mailbox })
	prefix := personalPrefix(spaces, listed)
	for _, box := range listed {
		p, depth, wanted := s.placeOf(box, prefix)
		named := depth > 0 && depth == len(p)
		switch {
		case !wanted, hasAttr(box, imap.MailboxAttrNoSelect, imap.MailboxAttrNonExistent):
			continue
		case !named && hasAttr(box, imap.MailboxAttrAll, imap.MailboxAttrFlagged, imap.MailboxAttrImportant):
			s.Watcher.Note(fmt.Sprintf("%q is passed over: it shows the mail of other folders; to import it too, name it in the URL", box.Mailbox))
			continue
		case depth == 0 && isShared(spaces, box):
			s.Watcher.Note(fmt.Sprintf("%q is passed over: it is shared; to import it too, name it in the URL", box.Mailbox))
			continue
		case s.Into != "":
			p = p[depth:]
		default:
			for _, attr := range box.Attrs {
				if name, ok := specialUses[attr]; ok {
					p = place{name}
				}
			}
		}
		chosen = append(chosen, mailbox{name: box.Mailbox, folder: s.folder(p)})
	}
	return chosen
}

// personalPrefix returns what starts the name of each of the user's folders but
// the inbox, such as the "INBOX." of Courier and Cyrus (RFC 2342).
func personalPrefix(spaces *imap.NamespaceData, listed []*imap.ListData) string {
	if len(spaces.Personal) > 0 {
		return spaces.Personal[0].Prefix
	}
	outside := func(box *imap.ListData) bool {
		return box.Mailbox != "INBOX" && (box.Delim != '.' || !strings.HasPrefix(box.Mailbox, "INBOX."))
	}
	if slices.ContainsFunc(listed, outside) {
		return ""
	}
	return "INBOX."
}

func isShared(spaces *imap.NamespaceData, box *imap.ListData) bool {
	return slices.ContainsFunc(slices.Concat(spaces.Other, spaces.Shared), func(space imap.NamespaceDescriptor) bool {
		return space.Prefix != "" && strings.HasPrefix(box.Mailbox+string(box.Delim), space.Prefix)
	})
}

// placeOf returns the levels of a mailbox's name, whether it is or lies below the
// one that the URL names, and how many levels that one has. The URL may spell it
// with slashes or as the server does, and with or without the prefix.
func (s *remote) placeOf(box *imap.ListData, prefix string) (p place, depth int, wanted bool) {
	short := strings.TrimPrefix(box.Mailbox, prefix)
	if p = (place{short}); box.Delim != 0 {
		p = strings.Split(short, string(box.Delim))
	}
	asked := s.account.folder
	if asked == "" {
		return p, 0, true
	}
	for depth := 1; depth <= len(p); depth++ {
		slashed, native := strings.Join(p[:depth], "/"), strings.Join(p[:depth], string(box.Delim))
		whole := box.Mailbox[:len(box.Mailbox)-len(short)] + native
		for _, spelling := range []string{slashed, native, whole, strings.ReplaceAll(whole, string(box.Delim), "/")} {
			if strings.EqualFold(spelling, asked) {
				return p, depth, true
			}
		}
	}
	return p, 0, false
}
