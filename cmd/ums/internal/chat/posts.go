package chat

import (
	"context"
	"errors"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"example.org/ums/cmd/ums/internal/chat/files"
	"example.org/ums/cmd/ums/internal/chat/scroll"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

// postHints returns the keys that matter most for a post.
func postHints(p desk.Post) (hints []hint) {
	if p.HasInvite() && !p.Own {
		hints = append(hints, hint{"J", "join"})
	}
	if p.Folder == ua.Requests {
		hints = append(hints, hint{"A", "accept sender"}, hint{"B", "block"})
	}
	hints = append(hints, hint{"r", "reply"})
	if len(p.Attachments) > 0 {
		hints = append(hints, hint{"s", "save files"})
	}
	if p.Answers != nil {
		hints = append(hints, hint{"p", "parent"})
	}
	if p.Own && p.Shared {
		hints = append(hints, hint{"X", "retract"})
	}
	return hints
}

// handle applies a key to a post, and reports whether it is one that does that.
// Those that change anything are capitals, which stray typing seldom has.
func (m *model) handle(p desk.Post, key tea.KeyPressMsg) bool {
	switch key.String() {
	case "enter", "right":
		m.read(p)
	case "r", "R":
		m.compose(letterKey{answers: desk.Original{ID: p.ID, All: key.String() == "R"}})
	case "p":
		if p.Parent == (tism.ID{}) {
			m.say("It answers nothing that this device has.")
		} else {
			m.goTo(p.Parent)
		}
	case "t":
		if p.In == "" {
			m.say("Threads are shown for shared targets, and for mail in inbox, sent and archive.")
		} else {
			m.push(newConversation(m, topic{p.Place(), p.ID}, desk.Anchor{}))
		}
	case "s":
		m.save(p)
	case "J":
		m.join(p.ID, "")
	case "A":
		m.accept(p)
	case "B":
		m.block(p)
	case "X":
		m.confirm(fmt.Sprintf("Take “%.40s” back, for everyone?", scroll.Gist(p)), func() {
			m.leave(p)
			m.act("Taken back.", func(ctx context.Context) error { return m.desk.TakeBack(ctx, p) })
		})
	case "E":
		m.file(p, ua.Archive)
	case "D":
		m.file(p, ua.Trash)
	case "I":
		m.file(p, ua.Inbox)
	case "U":
		if _, inTable := m.page().(*table); inTable {
			m.act("", func(context.Context) error { return m.desk.SetFlag(ua.Seen, p.Unread, p.ID) })
		}
	default:
		return false
	}
	return true
}

// goTo opens the conversation or folder that has a message, at that message.
func (m *model) goTo(id tism.ID) {
	show(m, func(context.Context) (desk.Post, error) { return m.desk.Find(id) }, func(p desk.Post) {
		m.open(p.Place(), p.Anchor())
	})
}

// leave closes the reader of a post that is about to go.
func (m *model) leave(p desk.Post) {
	if r, ok := m.page().(*reader); ok && r.post != nil && r.post.ID == p.ID {
		m.back()
	}
}

func (m *model) file(p desk.Post, in ua.Folder) {
	if p.Shared || p.Folder == ua.Requests && in != ua.Trash {
		m.say("Only mail can be filed, and a stranger's once A has accepted them.")
		return
	}
	m.leave(p)
	m.act(fmt.Sprintf("Moved to %s.", in), func(context.Context) error { return m.desk.Move(in, p.ID) })
}

func (m *model) accept(p desk.Post) {
	if p.Folder != ua.Requests {
		m.say("Only someone who waits in requests needs accepting.")
		return
	}
	m.leave(p)
	m.act(fmt.Sprintf("Accepted %s; their mail is in the inbox.", p.Sender()), func(ctx context.Context) error { return m.desk.AddContact(ctx, p.Sender()) })
}

func (m *model) block(p desk.Post) {
	if p.Shared || p.Via == "" && (p.Trust == ua.Unsigned || p.Trust == ua.Forged) || p.ViaTrust == ua.Forged {
		m.say("Only someone who has signed mail to you can be blocked.")
		return
	}
	m.confirm(fmt.Sprintf("Block %s, and refuse their mail?", p.Sender()), func() {
		m.leave(p)
		m.act(fmt.Sprintf("Blocked; `ums contact add %s` undoes that.", p.Sender()), func(context.Context) error { return m.desk.Block(p.Sender()) })
	})
}

func (m *model) save(p desk.Post) {
	m.askForPath("Save files in:", m.saveIn, func(dir string) {
		m.saveIn = dir
		m.say("Saving…")
		change(m, func(ctx context.Context) ([]string, error) { return files.Save(ctx, m.desk.Agent, p.ID, dir) }, func(paths []string, err error) {
			if m.failed(err) {
				return
			}
			if m.say("It has no files."); len(paths) > 0 {
				m.say("Saved " + strings.Join(paths, ", "))
			}
		})
	})
}

// join takes up the invite in a post, and opens what it leads to. If the owner's name
// for that is taken, it asks for another.
func (m *model) join(id tism.ID, name string) {
	m.say("Joining…")
	change(m, func(ctx context.Context) (desk.Place, error) { return m.desk.JoinBy(ctx, id, name) }, func(place desk.Place, err error) {
		if errors.Is(err, wire.Exists) && name == "" {
			m.say("You have something of that name already.")
			m.askFor("Join it as:", "", func(name string) { m.join(id, name) })
		} else if !m.failed(err) {
			m.open(place, desk.Anchor{})
			m.say("Joined " + place.Name + ".")
		}
	})
}
