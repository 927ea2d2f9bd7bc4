package ua

import (
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

// receive files a post that has just been listed. The first device to see a
// message decides where it goes and logs that, so the others agree with it even
// if contacts or peers have changed by the time that they look.
func (s *session) receive(t held, item target.Item, post target.Post, known map[keys.Domain]wire.Issuer) {
	id, own := item.Entry.Pointer.TISM, t.Access == s.agent.own
	s.learnIssuers(known, post.Author.Address.Domain(), post.Sender.Address.Domain())
	m, repeat := messages.Get(s.Tx, id[:])
	if !repeat || slices.Equal(m.Folders, []Folder{Refused}) {
		m.Key, m.Head, m.Size, m.Sender, m.Reply = post.Key, post.Head, item.TISM.Size, post.Sender, nil
	}
	if own && len(post.Recipients) > 0 {
		m.Recipients, m.Initial = post.Recipients, append(m.Initial, Sent)
		s.addMessage(id, m)
		return
	}
	folder := s.folderFor(t, post, known[post.Sender.Address.Domain()].Near)
	old, decided := filings.Get(s.state, state.Row(id[:]))
	switch first := (filing{Folders: []Folder{folder}, Verified: s.trust(post.Author) == Verified}); {
	case !decided && repeat && folder != Refused && folder != Requests:
		first.Folders = append(slices.Clone(m.Folders), folder) // The user's own message has come back.
		filings.Init(s.state, state.Row(id[:]), first)
	case !decided && !repeat:
		filings.Init(s.state, state.Row(id[:]), first)
	case repeat && folder != Refused && slices.Equal(old.Folders, []Folder{Refused}):
		filings.Set(s.state, state.Row(id[:]), first)
	}
	if folder != Refused {
		s.pin(post.Author)
		s.pin(post.Sender)
	}
	if s.takesReplies(t) && s.trust(post.Sender) != Forged {
		if post.Reply != nil && post.Sender == m.Sender {
			m.Reply = &offer{Route: post.Reply, Since: item.Entry.Time, Root: post.Sender.Identity.Root}
		}
		if folder == Inbox && s.trust(post.Sender) == Verified {
			s.takeOffer(post.Sender.Address, m.Reply)
			m.Reply = nil
			if !decided {
				s.noteRoute(post.Sender.Address, t.ID)
			}
		}
	}
	m.Received = m.Received || !repeat || folder != Refused && folder != Requests
	s.addMessage(id, m)
}

// folderFor applies the rule of who reaches the inbox.
func (s *session) folderFor(t held, post target.Post, near bool) Folder {
	sender, standing := s.trust(post.Sender), s.contact(post.Sender.Address).Standing
	switch {
	case sender == Forged, s.trust(post.Author) == Forged, standing == Blocked:
		return Refused
	case s.title(t.ID).Name != "":
		return Folder(s.title(t.ID).Name)
	case sender != Verified:
		return Requests
	case t.Access == s.agent.inbox && !near && standing != Accepted:
		return Requests
	}
	return Inbox
}

// takesReplies reports whether a target is where people write to the user in
// person, so that a reply invite in it is meant for the user.
func (s *session) takesReplies(t held) bool { return t.Access == s.agent.inbox || t.contact != "" }

// takeWelcome takes the mailbox that someone gives the user on accepting them.
func (s *session) takeWelcome(item target.Item, post target.Post, known map[keys.Domain]wire.Issuer) {
	from := post.Sender.Address
	s.learnIssuers(known, from.Domain())
	standing := s.contact(from).Standing
	if s.trust(post.Sender) == Verified && post.Reply != nil && (standing == Accepted || standing == Stranger && known[from.Domain()].Near) {
		s.pin(post.Sender)
		s.takeOffer(from, &offer{Route: post.Reply, Since: item.Entry.Time, Root: post.Sender.Identity.Root})
	}
}

// offer is a mailbox that someone has given the user.
type offer struct {
	// Route is absent once the mailbox has turned out to be closed.
	Route *target.Route `cbor:"1,keyasint,omitempty"`
	// Since is the time of the entry that brought it. A later one replaces it.
	Since tism.Time `cbor:"2,keyasint"`
	// Root is who gave it. It counts only while that root is the pinned one.
	Root keys.Public `cbor:"3,keyasint"`
}

func (s *session) takeOffer(from keys.Address, o *offer) {
	if o == nil {
		return
	}
	old, _ := replyTo.Get(s.state, state.Row(from))
	same := old.Route != nil && old.Route.Invite == o.Route.Invite
	if access, err := o.Route.Unlock(); err == nil && access.Posts() && !same && (old.Root != o.Root || old.Since < o.Since) {
		replyTo.Set(s.state, state.Row(from), *o)
	}
}

// noteRoute records whether a contact uses the mailbox that the user gave them.
// Until they do, each message to them repeats the invite.
func (s *session) noteRoute(from keys.Address, used target.ID) {
	if mailbox, ok := s.mailboxOf(from); ok {
		if was, _ := inUse.Get(s.state, state.Row(mailbox.ID[:])); was != (used == mailbox.ID) {
			inUse.Set(s.state, state.Row(mailbox.ID[:]), !was)
		}
	}
}
