package device

import (
	"context"
	"errors"
	"slices"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/replica"
)

// byGroup looks for a group of the user's behind an address that is no user's, so that
// a member who writes to its mailing list posts sealed and signed. Any owner can sign
// any address into a policy, so the address's own server has to agree; and while that
// cannot be asked, the mail waits.
func (d *Device) byGroup(ctx context.Context, r outbox.Recipient) outbox.Finding {
	claimants, err := Peek(d, func(tx Tx) []replica.Held {
		return slices.DeleteFunc(tx.Named(), func(t replica.Held) bool {
			charter, _ := tx.Charter(t.ID)
			return tx.Dismissed(t.ID) || !strings.EqualFold(string(charter.Policy.MailingList.Address), r.Mailbox)
		})
	})
	if err != nil || len(claimants) == 0 {
		return outbox.Finding{Err: err}
	}
	links, err := d.findList(ctx, r.Address)
	for _, t := range claimants {
		if invite, unfit := t.Invite(t.Home, target.Rights{Post: true}); unfit == nil && slices.Contains(links, t.ID.Digest()) {
			return outbox.Finding{Group: &outbox.Recipient{Label: t.Title.Name, Invite: invite}}
		}
	}
	return outbox.Finding{Err: err}
}

// isList reports whether an address is a mailing list's, given why it is no user's.
func (d *Device) isList(ctx context.Context, address keys.Address, why error) (bool, error) {
	if address == "" || !errors.Is(why, wire.NotFound) {
		return false, nil
	}
	links, err := d.findList(ctx, address)
	return len(links) > 0, err
}

// findList returns nothing for an address that is known to be no list's.
func (d *Device) findList(ctx context.Context, address keys.Address) ([]keys.Hash, error) {
	links, err := wire.FindList.Call(ctx, d.Home, address)
	if wire.Final(err) {
		return nil, nil
	}
	return links, err
}
