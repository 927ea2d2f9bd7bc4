package lists

import (
	"context"
	"errors"
	"io"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/intake"
)

// SendSealed puts a post to the inbox of a user at another organisation in the place
// of their copy in the queue. It reports false only if ums is known not to reach
// them, and has never done so: the one case in which the copy may go by SMTP.
func (m *Manager) SendSealed(ctx context.Context, c wire.Consignment, user keys.Address, open func() io.Reader) (bool, error) {
	card, err := wire.SubscriberCard.Call(ctx, m.Porter.Caller, user)
	if errors.Is(err, wire.NotFound) || errors.Is(err, wire.NoAgent) {
		view, err := m.consult(ctx, c.Mailing.List, wire.HandleOf(c.Mailing.To.Address))
		if err == nil && view.Subscriber.Sealed {
			err = wire.NotFound.Errorf("%s was reached sealed, and is a user no longer", user).WithStatus("5.1.6")
		}
		return err != nil, err
	} else if err != nil {
		return true, wire.Unavailable.Wrap(err)
	}
	if err := card.Verify(user); err != nil {
		return true, wire.Unavailable.Errorf("the card served for %s is false: %v", user, err)
	}
	inbox, err := card.Inbox.Unlock()
	if err != nil {
		return true, err
	}
	parcel, err := m.Porter.Seal(ctx, open(), tism.Internet)
	if err != nil {
		return true, err
	}
	defer parcel.Close()
	post, err := m.Porter.Prepare(ctx, intake.Post{Parcel: parcel, To: inbox})
	if err == nil {
		_, err = wire.Reseal.Call(ctx, m.Porter.Caller, wire.Resealed{Copy: c.Items[0].Entry.ID(), Item: post.Item})
	}
	return true, err
}
