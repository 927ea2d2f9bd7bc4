package ta

import (
	"errors"

	"example.org/ums/keys"
	"example.org/ums/ta/journal"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// noteSubmitted tells the journal what has become of a device's posts, or that err
// has refused them all.
func (a *Agent) noteSubmitted(from keys.Name, posts []wire.Post, outcomes []wire.Outcome, err error) {
	if errors.Is(err, wire.NeedBody) {
		return
	}
	for _, post := range posts {
		event := journal.Event{Step: journal.Accepted, Entry: post.Item.Entry.Header, From: from, To: post.Home, Internet: post.Internet}
		switch {
		case len(post.Memo) == 0: // It is the user's own filing.
		case err != nil:
			event.Step, event.Reason = journal.Refused, wire.AsError(err)
			a.courier.Journal.Note(event)
		default:
			a.courier.Journal.Note(event)
			if next, reached := event.Reaching(outcomes[0]); reached {
				a.courier.Journal.Note(next)
			}
			outcomes = outcomes[1:]
		}
	}
}

// noteDelivered tells the journal how another agent's posts have been answered.
func (a *Agent) noteDelivered(items []target.Item, deliveries []wire.Delivery) {
	for i, item := range items {
		switch refusal := deliveries[i].Error; {
		case refusal == nil:
			a.courier.Journal.Note(journal.Event{Step: journal.Received, Entry: item.Entry.Header})
		case refusal.Kind != wire.NeedBody:
			a.courier.Journal.Note(journal.Event{Step: journal.Refused, Entry: item.Entry.Header, Reason: refusal})
		}
	}
}
