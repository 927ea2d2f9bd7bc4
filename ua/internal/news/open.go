package news

import (
	"context"
	"errors"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/spool"
)

// OpenInvite returns the invite of the colleague's open target that has a newsgroup's
// name. It finds none that the user has left: a newsreader asks for every group that
// it remembers, and would take them back in.
func OpenInvite(ctx context.Context, d *device.Device, group string) (target.Invite, error) {
	name, ok := targetName(group)
	if !ok || wire.CheckOpenName(replica.Fold(name)) != nil {
		return target.Invite{}, noGroup(group)
	}
	invite, err := d.Seek(ctx, name, d.Self.Domain())
	if errors.Is(err, device.ErrOffline) {
		return target.Invite{}, noGroup(group)
	} else if err != nil {
		return target.Invite{}, err
	}
	return device.View(d, func(s device.Tx) (target.Invite, error) {
		_, held := s.Held(invite.Target)
		_, shown := spoolOf(s).Ledger(spool.Group(shelf.IDOf(name)))
		if _, taken := s.FindFolder(name); held || shown || taken || invite.Read.IsZero() {
			return target.Invite{}, noGroup(group)
		}
		return invite, nil
	})
}
