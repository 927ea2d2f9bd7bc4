package ta

import (
	"context"
	"errors"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// salt keeps nothing: signing is deterministic, and only this agent can do it. It
// waits for the close, or a device could ask ahead of being revoked.
func (a *Agent) salt(_ context.Context, from caller, id target.ID) (keys.Hash, error) {
	t, err := a.store.Target(id)
	switch {
	case errors.Is(err, wire.NotFound), err == nil && t.Owner != from.device.Account:
		return keys.Hash{}, wire.NotFound.Errorf("you own no such target")
	case err != nil:
		return keys.Hash{}, err
	case t.Charter.Policy.Phase == target.Open:
		return keys.Hash{}, wire.Unavailable.Errorf("the target has yet to be closed")
	}
	signature := a.signer.Sign("salt", id[:])
	return keys.Sum("salt", signature[:]), nil
}
