package shelf

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// errands has the messages that have come to the user as the service of an alias.
const errands kv.Table[tism.ID] = "errands" // message

// Errand is a post that asks the user, as a service, to pass its message on.
type Errand struct {
	target.Passage
	Poster keys.Certificate
}

// passageOf returns that of a post, if it is sound, and notes an errand.
func (tx Tx) passageOf(a Arrival) target.Passage {
	if a.Passage.First() == "" {
		return target.Passage{}
	}
	if id := a.Item.Entry.Pointer.TISM; a.Passage.Stage != 0 {
		errands.Put(tx.DB, id[:], id)
	}
	return a.Passage
}

// Alias returns the one that a message was sent to, by the word of the best post that names any.
func (m Message) Alias() keys.Address {
	if at := slices.IndexFunc(m.Posts, func(p post) bool { return p.Passage.Path != "" }); at >= 0 {
		return m.Posts[at].Passage.First()
	}
	return ""
}

// Errands returns those of a message's posts, but for any that was refused.
func (m Message) Errands() (all []Errand) {
	for _, p := range m.Posts {
		if p.Passage.Stage != 0 && p.Verdict.Folder != Refused {
			all = append(all, Errand{p.Passage, orAuthor(p.Poster, m.Head.Author)})
		}
	}
	return all
}

// WithErrands returns the messages that have brought any and are not settled, oldest first.
func (tx Tx) WithErrands() []tism.ID { return errands.Values(tx.DB, kv.Range{}) }

// SettleErrands takes a message out of those.
func (tx Tx) SettleErrands(id tism.ID) { errands.Delete(tx.DB, id[:]) }
