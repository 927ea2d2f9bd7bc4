package mail

import (
	"context"
	"errors"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

// request is someone whose mail waits in Requests.
type request struct {
	Sender keys.Address
	// Review is set if their key has changed, which the user must settle first.
	Review string
}

func requestOf(p desk.Post) *request {
	trust := p.Trust
	if p.Via != "" {
		trust = p.ViaTrust
	}
	switch {
	case p.Folder != ua.Requests || trust == ua.Unsigned:
		return nil
	case trust == ua.KeyChanged:
		return &request{p.Sender(), link.Contact(p.Sender())}
	}
	return &request{Sender: p.Sender()}
}

// acceptUnasked accepts someone whose server cannot be asked, by the mail that they have signed.
func acceptUnasked(v *user.Visit, sender keys.Address) error {
	rows, err := v.Desk.Browse(ua.Requests, ua.Point{}, true, ua.MaxPage)
	var signed []tism.ID
	for _, r := range rows {
		if r.From == sender && r.Via == "" && r.Trust == ua.Verified {
			signed = append(signed, r.ID)
		}
	}
	if len(signed) == 0 {
		return errors.Join(err, wire.NotFound)
	}
	return v.Desk.MoveFrom(v.Context(), ua.Requests, ua.Inbox, signed...)
}

func acceptSender(v *user.Visit) error {
	sender, err := keys.ParseAddress(v.Field("sender"))
	if err != nil {
		return err
	}
	ctx, stop := context.WithTimeout(v.Context(), patience)
	defer stop()
	err = v.Desk.AddContact(ctx, sender)
	if _, changed := errors.AsType[*ua.KeyChangedError](err); changed {
		return v.Done(link.Contact(sender), "Their key has changed. Settle that first.")
	} else if err != nil && acceptUnasked(v, sender) != nil {
		return err
	}
	return v.Done(v.Back(link.Folder(ua.Requests)), string(sender)+" is accepted. What they have signed goes to your inbox.")
}

func blockSender(v *user.Visit) error {
	sender, err := keys.ParseAddress(v.Field("sender"))
	if err == nil {
		err = v.Desk.Block(sender)
	}
	if err != nil {
		return err
	}
	return v.Done(link.Folder(ua.Requests), string(sender)+" is blocked. What they send goes to Refused.")
}
