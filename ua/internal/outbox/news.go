package outbox

import (
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/transcript"
)

// Conversation returns the name of the one that a delivery is for.
func (d Delivery) Conversation() transcript.Name {
	if person, err := shelf.PersonNamed(d.To); err == nil {
		return person
	}
	return transcript.Name(shelf.IDOf(d.To))
}

// announce tells listeners of a delivery that is about to be saved as settled. A post
// that comes back from its target is its own receipt.
func (tx Tx) announce(d Delivery) {
	if !d.Shown() || !d.Status.Settled() || d.Status == wire.Delivered && d.Uncopied || tx.Self.SendOnly() {
		return
	}
	if was, _ := tx.Delivery(d.Ref); was.Status != d.Status {
		tx.Transcript().Announce(transcript.News{Kind: transcript.Settled, In: tx.PresentName(d.Conversation()), Message: d.Message})
	}
}
