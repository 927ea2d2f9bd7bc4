package shelf

import (
	"slices"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/internal/transcript"
)

// Transcript returns the index of conversations.
func (tx Tx) Transcript() transcript.Tx { return transcript.Tx{Tx: tx.Tx.Tx} }

// Part is how a message takes part in one conversation.
type Part struct {
	In transcript.Name
	// Copy is the one whose flags count there.
	Copy Copy
	post post
}

// Seen returns the message with the poster who brought it to the conversation.
func (p Part) Seen(m Message) Message {
	m.Poster = p.post.Poster
	return m
}

// PostedBySelf reports whether a part is one that the user has said, and not one that
// they have only filed.
func (tx Tx) PostedBySelf(m Message, p Part) bool {
	if p.post.Filing != nil {
		return p.Copy.Folder == Sent || p.post.Verdict.Folder == Sent
	}
	return !m.isNote(p.post) && tx.isSelf(orAuthor(p.post.Poster, m.Head.Author))
}

// isNote reports whether a post is an anonymous person's question or answer, which the
// user's device has only written down.
func (m Message) isNote(p post) bool {
	return m.Trace.Own && m.Head.Origin == tism.Note && p.Shared == "" && len(p.Recipients) == 0
}

// Part returns a message's part in a conversation.
func (m Message) Part(in transcript.Name) (Part, bool) {
	parts := m.parts()
	if at := slices.IndexFunc(parts, func(p Part) bool { return p.In == in }); at >= 0 {
		return parts[at], true
	}
	return Part{}, false
}

// parts goes by how a message came, and never by its folder alone: what the user
// puts in a target's folder is no post, and a post that they put in their inbox is no
// private mail.
func (m Message) parts() (all []Part) {
	had := map[transcript.Name]bool{}
	for _, p := range m.Posts {
		c, shown := m.copyFor(p)
		if !shown || p.Kept || m.Unreadable {
			continue
		}
		for _, in := range m.conversationsOf(p, c) {
			if at := slices.IndexFunc(m.Renamed, func(r renaming) bool { return r.Was == in }); at >= 0 {
				in = m.Renamed[at].Now
			}
			if !had[in] {
				all, had[in] = append(all, Part{in, c, p}), true
			}
		}
	}
	return all
}

// copyFor returns the copy that shows a post in a conversation, by choice its own.
// A shared target's post may be filed anywhere, short of being thrown away.
func (m Message) copyFor(p post) (Copy, bool) {
	shows := func(c Copy) bool {
		switch c.Folder {
		case Requests, Refused, Drafts, Junk, Trash, limbo:
			return false
		case Inbox, Sent, Archive:
			return true
		}
		return p.Shared != "" || m.IsAlert() || p.Filing == nil && c.Folder == p.Verdict.Folder
	}
	at := indexOf(m.Copies, p.slot())
	if at < 0 || !shows(m.Copies[at]) {
		at = slices.IndexFunc(m.Copies, shows)
	}
	// Only the user's move lets in a post that was kept out, and not another post.
	if at < 0 || !wanted(p.Verdict.Folder) && (p.Shared != "" || p.Entry != m.Posts[0].Entry) {
		return Copy{}, false
	}
	return m.Copies[at], true
}

func (m Message) conversationsOf(p post, c Copy) (names []transcript.Name) {
	people := []string{string(orAuthor(p.Poster, m.Head.Author).Address)}
	switch {
	case p.Shared != "":
		return []transcript.Name{transcript.Name(p.Shared)}
	case len(p.Recipients) > 0:
		people = p.Recipients
	case p.Filing != nil && (c.Folder == Sent || p.Verdict.Folder == Sent):
		people = strings.Fields(m.Head.To)
	case p.Filing != nil, p.DeliveredTo != nil, m.isNote(p):
		people = []string{m.Head.From}
	case m.Trace.Own && len(m.Recipients) == 0 && p.Poster == nil:
		return nil // The user's device wrote it, as it does a delivery report.
	}
	for _, person := range people {
		// Nobody can pass for a watch by claiming its address.
		if name, err := PersonNamed(person); err == nil && (keys.Address(name).Domain() != address.WatchDomain || m.IsAlert()) {
			names = append(names, name)
		}
	}
	return names
}

// PersonNamed returns the name of the conversation with an address.
func PersonNamed(text string) (transcript.Name, error) {
	mailbox, user, err := address.Parse(text)
	if user == "" {
		user = keys.Address(strings.ToLower(mailbox))
	}
	return transcript.Name(user), err
}

// transcribe brings the conversations up to date with a message.
func (tx Tx) transcribe(was Message, now *Message) {
	now.Lines, now.Renamed = nil, nil
	parts := now.parts()
	for _, p := range parts {
		if name := tx.PresentName(p.In); name != p.In {
			now.Renamed = append(now.Renamed, renaming{p.In, name})
		}
	}
	if now.Renamed != nil {
		parts = now.parts()
	}
	for _, p := range parts {
		line := transcript.Line{In: p.In, Time: p.post.Entry.Time(), Unread: !Seen.In(p.Copy.Flags), Quiet: p.post.Filing != nil && !now.IsAlert()}
		if line.Chat = now.isChat(p); line.Quiet {
			line.Time = now.Posted
		}
		now.Lines = append(now.Lines, line)
	}
	if len(was.Copies) == 0 && now.In(Requests) && now.Posts[0].Filing == nil {
		tx.Transcript().Announce(transcript.News{Kind: transcript.Requested, In: transcript.Name(now.Sender().Address), Message: now.ID})
	}
	tx.Transcript().Change(now.ID, tx.renameLines(was), now.Lines)
}
