package ta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/moves"
	"example.org/ums/ta/store/users"
	"example.org/ums/ta/wire"
)

const (
	maxLabel = 64
	// maxParcel leaves room for the rest of an enrolment in one reply.
	maxParcel = wire.MaxWeight
)

func (a *Agent) standing(_ context.Context, from caller, _ wire.Nothing) (wire.Nothing, error) {
	_, err := a.store.Device(from.key)
	return wire.Nothing{}, err
}

func (a *Agent) hello(ctx context.Context, from caller, request wire.HelloRequest) (wire.Greeting, error) {
	if request.Domain == a.config.Domain {
		return wire.Greeting{}, wire.Denied.Errorf("%s is this server's own domain", request.Domain)
	}
	err := a.peers.Greet(ctx, request, from.key)
	if err == nil {
		a.alive(request.Domain)
	}
	return wire.Greeting{Nodes: a.nodes()}, err
}

func (a *Agent) join(_ context.Context, from caller, request wire.JoinRequest) (wire.Enrolment, error) {
	if err := cmp.Or(checkDeviceName(request.Device), a.checkFounding(request.Founding), a.checkMoves(request)); err != nil {
		return wire.Enrolment{}, wire.Invalid.Wrap(err)
	}
	if len(request.Moves) > 0 {
		defer a.publishMoves()
	}
	return a.welcome(store.Do(a.store, users.Redeem{TokenHash: request.Token.Hash(), Key: from.key, Name: request.Device, Founding: request.Founding, Moves: request.Moves}))
}

func (a *Agent) checkFounding(f *wire.Founding) error {
	if f == nil {
		return nil
	}
	if inbox := f.Card.Inbox.Invite; inbox.Target != f.Inbox.ID() || inbox.Home != a.config.Domain {
		return errors.New("the card does not lead to the inbox")
	}
	return cmp.Or(f.Card.Verify(f.Card.Address), f.Inbox.Verify(), f.State.Verify(), f.Own.Verify())
}

func (a *Agent) recover(_ context.Context, from caller, request wire.RecoverRequest) (wire.Enrolment, error) {
	if err := cmp.Or(request.Name.Check(), checkDeviceName(request.Device)); err != nil {
		return wire.Enrolment{}, wire.Invalid.Wrap(err)
	}
	card, err := a.store.Card(request.Name)
	if err != nil {
		return wire.Enrolment{}, err
	}
	statement := wire.RecoveryStatement(a.signer.Public(), from.key, request.Name)
	if card.Identity.Root.Verify("recovery", statement, request.Signature) != nil {
		return wire.Enrolment{}, wire.Denied.Errorf("this is not the recovery phrase of %s; check the phrase and the user name", card.Address)
	}
	return a.welcome(store.Do(a.store, users.Enrol{Account: request.Name, Key: from.key, Name: request.Device}))
}

func (a *Agent) welcome(w users.Welcome, err error) (wire.Enrolment, error) {
	if err != nil {
		return wire.Enrolment{}, err
	}
	a.config.Log.Info("device enrolled", "user", w.Device.Account, "key", w.Device.Key)
	certificate := keys.Certify(a.signer, w.Device.Account.At(a.config.Domain), w.Identity)
	made, err := moves.Of(a.store, w.Device.Account)
	return wire.Enrolment{Certificate: certificate, Device: w.Device.Name, Parcel: w.Parcel, Moves: made}, err
}

func checkDeviceName(name string) error { return checkLabel("a device's name", name) }

func checkLabel(what, name string) error {
	odd := func(r rune) bool { return !unicode.IsPrint(r) }
	if name == "" || len(name) > maxLabel || !utf8.ValidString(name) || strings.ContainsFunc(name, odd) {
		return fmt.Errorf("%s must be 1 to %d bytes of plain text", what, maxLabel)
	}
	return nil
}

func (a *Agent) ticket(_ context.Context, from caller, request wire.TicketRequest) (wire.Nothing, error) {
	if len(request.Parcel) > maxParcel {
		return wire.Nothing{}, wire.TooLarge.Errorf("a parcel may be %d bytes at most", maxParcel)
	}
	return store.Do(a.store, users.AddTicket{Maker: from.device, TicketRequest: request})
}

func (a *Agent) devices(_ context.Context, from caller, _ wire.Nothing) (wire.Account, error) {
	return users.Account(a.store, from.device.Account)
}

func (a *Agent) revoke(_ context.Context, from caller, key keys.Public) (wire.Nothing, error) {
	_, err := store.Do(a.store, users.Revoke{Account: from.device.Account, Key: key})
	if err == nil {
		a.local.cut(from.device.Account, key)
	}
	// A device that revokes itself keeps its connection, to hear the answer;
	// every further request on it is refused.
	if err == nil && key != from.key {
		a.kick(key)
	}
	return wire.Nothing{}, err
}
