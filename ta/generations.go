package ta

import (
	"cmp"
	"context"

	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/users"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

func (a *Agent) prepare(_ context.Context, from caller, next wire.Founding) (wire.Nothing, error) {
	if err := a.checkFounding(&next); err != nil {
		return wire.Nothing{}, wire.Invalid.Wrap(err)
	}
	return store.Do(a.store, users.Prepare{Account: from.device.Account, Next: &next})
}

func (a *Agent) renewKeys(_ context.Context, from caller, request wire.Renewal) (wire.Nothing, error) {
	const firstTargets = 3
	if len(request.Closing) != firstTargets {
		return wire.Nothing{}, wire.Invalid.Errorf("a renewal closes %d targets", firstTargets)
	}
	err := a.checkFounding(&request.Founding)
	for _, charter := range request.Closing {
		if err = cmp.Or(err, charter.Verify()); charter.Policy.Phase != target.Closed {
			return wire.Nothing{}, wire.Invalid.Errorf("a renewal closes the targets that it replaces, and keeps them")
		}
	}
	if err != nil {
		return wire.Nothing{}, wire.Invalid.Wrap(err)
	}
	renewed, err := store.Do(a.store, users.Renew{Device: from.device, Renewal: &request})
	if renewed && err == nil {
		a.config.Log.Info("keys replaced", "user", from.device.Account, "generation", request.Founding.Card.Identity.Generation)
	}
	return wire.Nothing{}, err
}

func (a *Agent) rekey(_ context.Context, from caller, request wire.RekeyRequest) (keys.Certificate, error) {
	if err := request.Name.Check(); err != nil {
		return keys.Certificate{}, wire.Invalid.Wrap(err)
	}
	card, err := a.store.Card(request.Name)
	if err != nil {
		return keys.Certificate{}, err
	}
	if card.Identity.Root.Verify("rekey", wire.RecoveryStatement(a.signer.Public(), from.key, request.Name), request.Signature) != nil {
		return keys.Certificate{}, wire.Denied.Errorf("this is not the recovery phrase of %s", card.Address)
	}
	identity, err := store.Do(a.store, users.Rekey{Account: request.Name, Key: from.key, Holds: request.Holds})
	if err != nil {
		return keys.Certificate{}, err
	}
	return keys.Certify(a.signer, card.Address, identity), nil
}
