package shelf

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/transcript"
)

// answers finds messages by what they answer, which need not be here. One that answers
// nothing has no row.
const answers kv.Table[kv.Mark] = "answers" // blinded identifier, message

// Letters is a list, and no folder: what the inbox has besides chat.
const Letters FolderID = "\x00letters"

func (tx Tx) answerKey(m Message) kv.Key { return kv.Join(tx.Blind(m.Head.Parent), m.ID[:]) }

// Chat returns the person with whom the message is a line of chat, if it is one.
func (m Message) Chat() (transcript.Name, bool) {
	if at := slices.IndexFunc(m.Lines, func(l transcript.Line) bool { return l.Chat }); at >= 0 {
		return m.Lines[at].In, true
	}
	return "", false
}

// isChat reports whether a part is plain text without a subject, between the user and a person.
func (m Message) isChat(p Part) bool {
	return m.Head.Type == tism.Text && m.Head.Subject == "" && p.In.Personal() && slices.Contains(standard, p.Copy.Folder)
}

// Beyond reports whether a message can be read, and has a copy outside some folders.
func (m Message) Beyond(folders ...FolderID) bool {
	return !m.Unreadable && slices.ContainsFunc(m.Copies, func(c Copy) bool { return c.Folder != limbo && !slices.Contains(folders, c.Folder) })
}

// Ties returns the identifiers that the message has and answers. Two messages with one
// in common are in one thread.
func (m Message) Ties() []string {
	ties := []string{Identifier(m.ID, m.Head.Summary), m.Head.Parent}
	if m.Identified != nil && m.Head.MessageID != ties[0] {
		ties = append(ties, m.Head.MessageID)
	}
	return slices.DeleteFunc(ties, func(tie string) bool { return tie == "" })
}

// Thread returns a message, and then those tied to it through messages that pass a
// test, the nearest first. It looks at no more than limit others, and reports whether
// those were all.
func (tx Tx) Thread(start Message, passes func(Message) bool, limit int) (thread []Message, whole bool) {
	thread = []Message{start}
	met, followed := map[tism.ID]bool{start.ID: true}, map[string]bool{}
	for next := 0; next < len(thread); next++ {
		for _, tie := range thread[next].Ties() {
			if followed[tie] {
				continue
			}
			followed[tie] = true
			for _, id := range tx.tiedBy(tie, limit+2) {
				if met[id] {
					continue
				}
				if len(met) > limit {
					return thread, false
				}
				met[id] = true
				if m, ok := tx.get(id[:]); ok && slices.Contains(m.Ties(), tie) && passes(m) {
					thread = append(thread, m)
				}
			}
		}
	}
	return thread, true
}

// tiedBy returns the messages that may have an identifier, and then those that answer it.
func (tx Tx) tiedBy(identifier string, limit int) (ids []tism.ID) {
	if id, ours := TextNamed(identifier); ours {
		ids = append(ids, id)
	}
	r := kv.Range{Prefix: tx.Blind(identifier), Limit: limit}
	for _, table := range []kv.Table[kv.Mark]{identified, answers} {
		for key := range table.ScanKeys(tx.DB, r) {
			ids = append(ids, tism.ID(key[len(key)-len(tism.ID{}):]))
		}
	}
	return ids
}
