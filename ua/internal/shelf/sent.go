package shelf

import (
	"slices"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
)

// Many mail clients put a copy of what they send in Sent, just after sending or
// just before. Theirs then stands in for the one that sending leaves.
const (
	// savedBefore is how long before sending a client's copy may have been made.
	savedBefore = 10 * time.Minute
	// twinsSearched bounds the search among messages that look alike.
	twinsSearched = 20
)

// likeness names the list of the messages in Sent that look like one.
func likeness(s tism.Summary) FolderID { return FolderID("\x00like " + s.Subject + "\x00" + s.Preview) }

// sentLists returns the list that a message is in if it may have a twin.
func (m Message) sentLists() []FolderID {
	if len(m.Posts) == 0 || !m.In(Sent) || m.Head.Type != tism.Mail {
		return nil
	}
	if len(m.Recipients) == 0 && m.Posts[0].Entry.Time().Sub(m.Posted) > 24*time.Hour {
		return nil // It was imported.
	}
	return []FolderID{likeness(m.Head.Summary)}
}

// twins reports whether a client's copy is of a message that looks like it. An
// identifier or date that the client left out was added on the way.
func twins(saved, sent tism.Summary) bool {
	if saved.MessageID != "" {
		return saved.MessageID == sent.MessageID
	}
	return saved.Date == 0 || saved.Date == sent.Date
}

func (tx Tx) lookalikes(s tism.Summary) []Shelved {
	return tx.Shelved(likeness(s), kv.Range{Backward: true, Limit: twinsSearched})
}

// SentTwin returns the copy that sending left in Sent, of the message that a
// client has saved.
func (tx Tx) SentTwin(saved Message) (Message, Copy, bool) {
	if saved.Head.Origin != tism.Filed {
		return Message{}, Copy{}, false
	}
	for _, m := range tx.lookalikes(saved.Head.Summary) {
		if at := indexOf(m.Copies, sentSlot); at >= 0 && m.Copies[at].Folder == Sent && twins(saved.Head.Summary, m.Head.Summary) {
			return m.Message, m.Copies[at], true
		}
	}
	return Message{}, Copy{}, false
}

// SavedAlready reports whether a client has just put in Sent what it now sends.
// That takes an identifier or a date, or any two like messages would be one.
func (tx Tx) SavedAlready(sent tism.Summary) bool {
	return slices.ContainsFunc(tx.lookalikes(sent), func(m Shelved) bool {
		saved := m.Head.Summary
		return saved.Origin == tism.Filed && (saved.MessageID != "" || saved.Date != 0) && twins(saved, sent) && tx.Now.Sub(m.ID.Time()) < savedBefore
	})
}
