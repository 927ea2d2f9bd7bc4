package compose

import (
	"context"
	"slices"
	"strings"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/replica"
)

// throughGroups puts a group in place of its mailing list's address, so that a
// member who writes there posts sealed and signed. Any owner can sign any address
// into a policy, so the address's own server has to agree.
func (c Composer) throughGroups(ctx context.Context, all []outbox.Recipient) (to []outbox.Recipient, _ error) {
	if !slices.ContainsFunc(all, func(r outbox.Recipient) bool { return r.Address != "" }) {
		return all, nil
	}
	groups, err := device.Peek(c.Device, listedGroups)
	for _, r := range all {
		if claimants := groups[strings.ToLower(r.Mailbox)]; len(claimants) > 0 {
			digest, unknown := wire.FindList.Call(ctx, c.Device.Home, r.Address)
			for _, t := range claimants {
				if invite, unfit := t.Invite(t.Home, target.Rights{Post: true}); unknown == nil && unfit == nil && t.ID.Digest() == digest {
					r = outbox.Recipient{Label: t.Title.Name, Invite: invite}
				}
			}
		}
		if r.Mailbox != "" || !slices.ContainsFunc(to, func(other outbox.Recipient) bool { return other.Invite.Target == r.Invite.Target }) {
			to = append(to, r)
		}
	}
	return to, err
}

// listedGroups returns the user's targets by the list address that each claims.
func listedGroups(tx device.Tx) map[string][]replica.Held {
	groups := map[string][]replica.Held{}
	for _, t := range tx.Named() {
		if charter, _ := tx.Charter(t.ID); charter.Policy.MailingList.Address != "" {
			address := string(charter.Policy.MailingList.Address)
			groups[address] = append(groups[address], t)
		}
	}
	return groups
}
