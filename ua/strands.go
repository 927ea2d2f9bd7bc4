package ua

import (
	"example.org/ums/internal/kv"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/folder"
	"example.org/ums/ua/internal/reading"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/thread"
	"example.org/ums/ua/internal/transcript"
)

// MaxRelated bounds the messages of [Agent.Related].
const MaxRelated = thread.MaxShown

// Related returns the rows of a message's thread, oldest first, at a cost that follows
// the thread. Of one that is too long it returns those nearest to the message, and false.
//
// Anyone can claim to answer anything, so it has no other message that is in Requests,
// Junk or Refused. Nor has it drafts, or what is in Trash unless the message is.
func (a *Agent) Related(id tism.ID) (rows []Row, whole bool, err error) {
	rows, err = viewFull(a, func(s session) (rows []Row, _ error) {
		m, err := reading.Kept(s.Tx, id)
		if err != nil {
			return nil, err
		}
		var related []shelf.Message
		related, whole = thread.Of(s.Tx.Tx, m)
		for _, m := range related {
			rows = append(rows, s.row(m, m.Main()))
		}
		return rows, nil
	})
	return rows, whole, err
}

// Strand is what one folder has of a thread, or of the chat with a person.
type Strand struct {
	// Row is the latest message.
	Row
	// Messages are oldest first.
	Messages []tism.ID
	Unread   int
	// Starred says that any is [Flagged].
	Starred bool
	// Chat says that they are plain texts without a subject, in the conversation with a person.
	Chat bool
}

// Strands is a stretch of a folder, in the order in which it was gone through.
type Strands struct {
	All []Strand
	// Next is where to go on, or zero if nothing follows.
	Next Point
}

// BrowseThreads is [Agent.Browse] that gives each thread once, in the place of its latest
// message. Its cost follows the threads that it meets, and is bounded, so it may return
// fewer than limit though more follow. Chat, and a thread that is too long for
// [Agent.Related], make a strand in each stretch that has some. In Requests, Junk, Refused
// and Drafts, each message stands alone.
func (a *Agent) BrowseThreads(name Folder, from Point, before bool, limit int) (Strands, error) {
	return viewFull(a, func(s session) (Strands, error) {
		f, err := folder.Existing(s.Tx, string(name))
		if err != nil {
			return Strands{}, err
		}
		return s.strands(f.ID, browsing(from, before, limit)), nil
	})
}

// Letters is [Agent.BrowseThreads] back through the inbox, without its chat.
func (a *Agent) Letters(before Point, limit int) (Strands, error) {
	return viewFull(a, func(s session) (Strands, error) { return s.strands(shelf.Letters, browsing(before, true, limit)), nil })
}

func (s session) strands(list FolderID, r kv.Range) (found Strands) {
	page := thread.Browse(s.Tx.Tx, list, r)
	if page.More {
		found.Next = Point{Time: page.End.Posted.Std(), ID: page.End.ID}
	}
	for _, each := range page.Strands {
		last := each.Messages[len(each.Messages)-1]
		strand := Strand{Row: s.row(last.Message, last.Copy)}
		_, strand.Chat = last.Chat()
		for _, m := range each.Messages {
			strand.Messages, strand.Starred = append(strand.Messages, m.ID), strand.Starred || Flagged.In(m.Copy.Flags)
			if !Seen.In(m.Copy.Flags) {
				strand.Unread++
			}
		}
		found.All = append(found.All, strand)
	}
	return found
}

// Chats returns a strand for each of the people whose last line of chat is the nearest
// before a point, or for zero the latest. It is placed by Said, and lists no Messages.
func (a *Agent) Chats(before Point, limit int) ([]Strand, error) {
	end := transcript.Latest(0).Before
	if before.ID != (tism.ID{}) {
		end = transcript.Point{Time: tism.At(before.Time), Message: before.ID}
	}
	return viewFull(a, func(s session) (chats []Strand, _ error) {
		for _, person := range s.Transcript().People(transcript.ByChat, end, limit) {
			m, err := s.Message(person.Chat.Last.Message)
			if err != nil {
				return nil, err
			}
			chat := Strand{Row: s.row(m, m.Main()), Unread: person.Chat.Unread, Chat: true}
			chat.In, chat.Said = string(person.Name), person.Chat.Last.Time.Std()
			chats = append(chats, chat)
		}
		return chats, nil
	})
}
