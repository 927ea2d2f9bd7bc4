package shelf

import (
	"example.org/ums/internal/kv"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/internal/transcript"
)

// identified finds mail by its Message-ID. Anyone can claim any, so those that came
// first sort first.
const identified kv.Table[kv.Mark] = "identified" // blinded identifier, number, message

// maxClaims bounds the search among messages with one identifier.
const maxClaims = 64

// Identifier returns the Message-ID by which a message is answered, without brackets.
func Identifier(id tism.ID, s tism.Summary) string { return present.IDOf(id, s) }

// TextNamed returns the ID in an identifier that plain text was given.
func TextNamed(identifier string) (tism.ID, bool) { return present.ParseMessageID(identifier) }

// identify gives a message its key among those identified, if it needs one.
func (tx Tx) identify(m *Message) {
	if m.Identified == nil && m.Head.Type == tism.Mail && m.Head.MessageID != "" {
		m.Identified = tx.Number()
		identified.Scatter(tx.DB, tx.identifiedKey(*m), kv.Mark{})
	}
}

func (tx Tx) identifiedKey(m Message) kv.Key {
	return kv.Join(tx.Blind(m.Head.MessageID), m.Identified, m.ID[:])
}

// Identified returns the message that has a Message-ID: by choice one in a
// conversation, and among equals the first to have come. No mail can take the place of
// plain text, and refused mail has no identifier.
func (tx Tx) Identified(identifier string, in transcript.Name) (found Message, ok bool) {
	usable := func(m Message) bool { return !m.Gone() && m.Main().Folder != Refused }
	if id, ours := TextNamed(identifier); ours {
		if m, here := tx.get(id[:]); here && usable(m) {
			return m, true
		}
	}
	for key := range identified.ScanKeys(tx.DB, kv.Range{Prefix: tx.Blind(identifier), Limit: maxClaims}) {
		m, here := tx.get(key[len(key)-len(tism.ID{}):])
		if !here || !usable(m) {
			continue
		}
		if _, there := transcript.Find(m.Lines, in); there || in == "" {
			return m, true
		}
		if !ok {
			found, ok = m, true
		}
	}
	return found, ok
}
