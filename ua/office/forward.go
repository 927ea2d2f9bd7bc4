package office

import (
	"context"
	"errors"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/intake"
)

// Mail for a user who has moved is not queued here. It is confirmed once their present
// server has it, so whatever that one refuses is still with the sender.

// elsewhere is another server, reached through the office's own.
type elsewhere struct {
	own    wire.Caller
	domain keys.Domain
}

func (e elsewhere) Request(ctx context.Context, op string, body []byte) ([]byte, error) {
	return wire.PassOn.Call(ctx, e.own, wire.PeerRequest{To: e.domain, Op: op, Request: body})
}

// forwarding returns the inbox that a user who has left has now, and where that is.
// Only they can have signed the card, so no server on the way gets to read their mail.
func (o *Office) forwarding(ctx context.Context, name keys.Name) (*target.Access, keys.Domain, error) {
	moves, err := wire.MovesOf.Call(ctx, o.porter.Caller, name.At(o.porter.Home))
	if err != nil {
		return nil, "", err
	}
	for last := moves.Last(); ; last = moves.Last() {
		to, root := last.To.Address, last.Identity.Root
		var there wire.Caller = elsewhere{o.porter.Caller, to.Domain()}
		if to.Domain() == o.porter.Home { // They have come back under another name.
			there = o.porter.Caller
		}
		if moves, err = wire.MovesOf.Call(ctx, there, to); err != nil {
			return nil, "", notNow(err)
		}
		if len(moves) > last.Serial && moves.Verify(root) == nil && moves[last.Serial].From == last.To {
			continue
		}
		card, err := wire.Card.Call(ctx, there, to)
		if err == nil && (card.Verify(to) != nil || card.Identity.Root != root || card.Identity.Generation < last.Identity.Generation) {
			err = errors.New("it shows a card that is not theirs")
		}
		if err != nil {
			return nil, "", notNow(err)
		}
		inbox, err := card.Inbox.Unlock()
		return inbox, to.Domain(), err
	}
}

// notNow has the sender try again, unless the message can never fit.
func notNow(err error) error {
	if err == nil || errors.Is(err, wire.TooLarge) || errors.Is(err, wire.Full) {
		return err
	}
	return wire.Unavailable.Errorf("a recipient has moved to another server, which cannot take the message now: %v", err)
}

// forward returns once another server has a post on its disk.
func (o *Office) forward(ctx context.Context, post intake.Post, to keys.Domain) error {
	there := elsewhere{o.porter.Caller, to}
	marked, err := o.porter.Item(post)
	if err != nil {
		return err
	}
	item := marked.Item
	if item.TISM.Large() {
		if err := wire.SendBody(ctx, there, wire.UploadRequest{TISM: *item.TISM, Entry: &item.Entry}, post.Parcel.Chunk, func(int) {}); err != nil {
			return notNow(err)
		}
	}
	answers, err := wire.Deliver.Call(ctx, there, []target.Item{item})
	switch {
	case err != nil:
	case len(answers) == 1 && answers[0].Error != nil:
		err = answers[0].Error.Tamed()
	case len(answers) != 1 || answers[0].Receipt == nil || answers[0].Charter != nil:
		err = errors.New("it gave no receipt for the whole of it")
	}
	return notNow(err)
}
