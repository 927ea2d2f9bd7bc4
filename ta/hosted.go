package ta

import (
	"cmp"
	"context"
	"errors"

	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/users"
	"example.org/ums/ta/wire"
)

// maxSealed bounds each sealed copy of a hosted account's secrets.
const maxSealed = 4 << 10

func (a *Agent) organisation(context.Context, caller, wire.Nothing) (wire.Hosting, error) {
	restored, err := a.store.Restored()
	return wire.Hosting{Agent: a.Link(), Recovery: a.keys.Recovery, Restored: restored, Clustered: a.config.Copies != nil}, err
}

func (a *Agent) addHosted(ctx context.Context, _ caller, request wire.AddHostedRequest) (wire.Nothing, error) {
	err := cmp.Or(request.Name.Check(), request.Device.Check(), checkSealed(request.Vault.Escrow),
		request.Founding.Card.Verify(request.Name.At(a.config.Domain)), a.checkFounding(&request.Founding))
	for _, password := range request.Vault.Passwords {
		err = cmp.Or(err, checkPassword(password))
	}
	if err != nil {
		return wire.Nothing{}, wire.Invalid.Wrap(err)
	}
	// A store that was put back from a backup may have lost an account of this name. Its
	// cache would not open with the new keys.
	if _, err = users.Vault(a.store, request.Name); errors.Is(err, wire.NotFound) {
		err = a.leaving.Files.Remove(ctx, request.Name)
	}
	if err != nil {
		return wire.Nothing{}, err
	}
	request.Quota = a.quotaFor(request.AddUserRequest)
	return store.Do(a.store, users.AddHosted(request))
}

func (a *Agent) vault(_ context.Context, _ caller, name keys.Name) (wire.Vault, error) {
	return users.Vault(a.store, name)
}

func (a *Agent) certify(_ context.Context, _ caller, name keys.Name) (keys.Certificate, error) {
	if err := name.Check(); err != nil {
		return keys.Certificate{}, wire.Invalid.Wrap(err)
	}
	card, err := a.store.Card(name)
	if err != nil {
		return keys.Certificate{}, err
	}
	return keys.Certify(a.signer, card.Address, card.Identity), nil
}

func (a *Agent) setPassword(_ context.Context, _ caller, request wire.PasswordRequest) (wire.Nothing, error) {
	if err := checkPassword(request.Password); err != nil {
		return wire.Nothing{}, wire.Invalid.Wrap(err)
	}
	return store.Do(a.store, users.SetPassword(request))
}

func (a *Agent) removePassword(_ context.Context, _ caller, request wire.PasswordRequest) (wire.Nothing, error) {
	return store.Do(a.store, users.RemovePassword(request))
}

func (a *Agent) sentOn(_ context.Context, _ caller, name keys.Name) (wire.Nothing, error) {
	return wire.Nothing{}, a.leaving.Files.RemoveWaiting(name)
}

func checkPassword(password wire.Password) error {
	return cmp.Or(checkLabel("a password's label", password.Label), checkSealed(password.Sealed))
}

func checkSealed(sealed []byte) error {
	if len(sealed) == 0 || len(sealed) > maxSealed {
		return errors.New("the sealed secrets of an account must be 1 to 4,096 bytes")
	}
	return nil
}
