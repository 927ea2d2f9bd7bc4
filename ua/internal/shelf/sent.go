package shelf

import (
	"slices"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/transcript"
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

// twins reports whether a client's copy can stand for a message that looks like
// it. An identifier or date that the client left out was added on the way, and
// clients encode their copy anew; but one that is much smaller lacks something.
func twins(saved Message, sent tism.Summary, size int64) bool {
	const addedFields = 250
	switch head := saved.Head; {
	case head.Origin != tism.Filed, saved.Size < size-size/50-addedFields:
		return false
	case head.MessageID != "":
		return head.MessageID == sent.MessageID
	default:
		return head.Date == 0 || head.Date == sent.Date
	}
}

func (tx Tx) lookalikes(s tism.Summary) []Shelved {
	return tx.Shelved(likeness(s), kv.Range{Backward: true, Limit: twinsSearched})
}

// SentTwin returns the copy that sending left in Sent, of the message that a
// client has saved.
func (tx Tx) SentTwin(saved Message) (Message, Copy, bool) {
	for _, m := range tx.lookalikes(saved.Head.Summary) {
		if at := indexOf(m.Copies, sentSlot); at >= 0 && m.Copies[at].Folder == Sent && twins(saved, m.Head.Summary, m.Size) {
			return m.Message, m.Copies[at], true
		}
	}
	return Message{}, Copy{}, false
}

// SavedAlready reports whether a client has just put in Sent what it now sends.
// That takes an identifier or a date, or any two like messages would be one.
func (tx Tx) SavedAlready(sent tism.Summary, size int64) bool {
	return slices.ContainsFunc(tx.lookalikes(sent), func(m Shelved) bool {
		return (m.Head.MessageID != "" || m.Head.Date != 0) && twins(m.Message, sent, size) && tx.Now.Sub(m.ID.Time()) < savedBefore
	})
}

// PostedTwin returns the user's own post in a target's folder, of which a client has
// saved a copy.
func (tx Tx) PostedTwin(saved tism.Summary, size int64, in FolderID) (Message, Copy, bool) {
	m, ok := tx.Identified(saved.MessageID, transcript.Name(in))
	at := slices.IndexFunc(m.Copies, func(c Copy) bool { return c.Folder == in && m.Board(c) != nil })
	// The post lacks the target's address, and its client's copy must have no more than that.
	const addresses = 1000
	if !ok || at < 0 || !m.Trace.Own || likeness(saved) != likeness(m.Head.Summary) || size > m.Size+m.Size/50+addresses {
		return Message{}, Copy{}, false
	}
	return m, m.Copies[at], true
}
