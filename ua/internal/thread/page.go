package thread

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/transcript"
)

const (
	// MaxShown bounds the messages that are shown as one thread.
	MaxShown = 200
	// maxRead is how many messages a page reads before it ends, however few strands it has.
	maxRead = 1000
)

// apart has the folders whose mail is in no thread but its own. Anyone can claim to
// answer anything, and what they write must not appear among what the user trusts.
var apart = []shelf.FolderID{shelf.Requests, shelf.Junk, shelf.Refused, shelf.Drafts}

func joins(m shelf.Message) bool { return m.Beyond(apart...) }

func byPlace(a, b shelf.Message) int {
	return transcript.Point{Time: a.Posted, Message: a.ID}.Compare(transcript.Point{Time: b.Posted, Message: b.ID})
}

// Of returns the thread that is shown with a message, oldest first, and whether that is
// all of it. It has what is in Trash only if the message is there.
func Of(s shelf.Tx, m shelf.Message) (thread []shelf.Message, whole bool) {
	thread, whole = s.Thread(m, joins, MaxShown-1)
	if !m.In(shelf.Trash) {
		aside := append(slices.Clip(apart), shelf.Trash)
		thread = slices.DeleteFunc(thread, func(other shelf.Message) bool { return other.ID != m.ID && !other.Beyond(aside...) })
	}
	slices.SortFunc(thread, byPlace)
	return thread, whole
}

// Strand is what one folder has of a thread.
type Strand struct {
	// Messages are oldest first. The strand is listed in the place of the last.
	Messages []shelf.Shelved
	// Loose says that it has only what its page came across: it is chat, or too long a thread.
	Loose bool

	listed bool
}

// Page is a stretch of a folder.
type Page struct {
	Strands []*Strand
	// End is the last message that it has accounted for, and More says that others follow.
	End  shelf.Message
	More bool
}

// pager sorts the messages of a folder into strands.
type pager struct {
	shelf.Tx
	folder shelf.FolderID
	byTie  map[string]*Strand
	chats  map[transcript.Name]*Strand
	read   int
}

// Browse returns the first strands of a list, within a range whose limit counts strands.
func Browse(s shelf.Tx, list shelf.FolderID, r kv.Range) (page Page) {
	p := pager{Tx: s, folder: list, byTie: map[string]*Strand{}, chats: map[transcript.Name]*Strand{}}
	if list == shelf.Letters {
		p.folder = shelf.Inbox
	}
	limit := r.Limit
	for r.Limit++; !page.More; {
		some := s.Shelved(list, r)
		if len(some) == 0 {
			break
		}
		for _, m := range some {
			if r.After = m.Place; m.ID == page.End.ID {
				continue // It is another copy.
			}
			if page.More = p.read >= maxRead; page.More {
				break
			}
			strand := p.strandOf(m.Message)
			if !strand.listed && (strand.Loose || strand.Messages[len(strand.Messages)-1].ID == m.ID) {
				if page.More = len(page.Strands) == limit; page.More {
					break
				}
				page.Strands, strand.listed = append(page.Strands, strand), true
			}
			if strand.Loose {
				p.add(strand, m.Message)
			}
			page.End = m.Message
		}
	}
	for _, strand := range page.Strands {
		slices.SortFunc(strand.Messages, func(a, b shelf.Shelved) int { return byPlace(a.Message, b.Message) })
	}
	return page
}

func (p *pager) strandOf(m shelf.Message) *Strand {
	p.read++
	if !joins(m) || slices.Contains(apart, p.folder) {
		return &Strand{Loose: true}
	}
	if person, chat := m.Chat(); chat {
		if p.chats[person] == nil {
			p.chats[person] = &Strand{Loose: true}
		}
		return p.chats[person]
	}
	for _, tie := range m.Ties() {
		if strand := p.byTie[tie]; strand != nil {
			return p.tie(strand, m)
		}
	}
	thread, whole := p.Thread(m, joins, MaxShown-1)
	p.read += len(thread) - 1
	slices.SortFunc(thread, byPlace)
	strand := &Strand{Loose: !whole}
	for _, member := range thread {
		if _, chat := member.Chat(); whole && !chat {
			p.add(strand, member)
		}
		p.tie(strand, member)
	}
	return strand
}

func (p *pager) tie(strand *Strand, m shelf.Message) *Strand {
	for _, tie := range m.Ties() {
		p.byTie[tie] = strand
	}
	return strand
}

// add puts a message in a strand, if it has a copy in the folder.
func (p *pager) add(strand *Strand, m shelf.Message) {
	if at := slices.IndexFunc(m.Copies, func(c shelf.Copy) bool { return c.Folder == p.folder }); at >= 0 {
		strand.Messages = append(strand.Messages, shelf.Shelved{Message: m, Copy: m.Copies[at]})
	}
}
