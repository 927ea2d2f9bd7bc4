package hosted

import (
	"context"
	"slices"

	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/internal/password"
	"example.org/ums/ua/internal/replica"
)

// passwords is the vault as one login manages it. That has the secrets which a new
// password must open, and so needs no phrase.
type passwords struct {
	stay    *stay
	secrets secrets
	// seal is the one that the login's own password opened.
	seal []byte
}

func (p passwords) List(ctx context.Context) (all []ua.PasswordInfo, _ error) {
	vault, err := wire.Hosted.Call(ctx, p.stay.host.config.Operator, p.stay.name)
	for _, each := range vault.Passwords {
		all = append(all, ua.PasswordInfo{Label: each.Label, Created: each.Created.Std(), This: slices.Equal(each.Sealed, p.seal)})
	}
	return all, err
}

func (p passwords) Add(ctx context.Context, label string) (string, error) {
	label, err := password.ParseLabel(label)
	if err != nil {
		return "", err
	}
	fresh, sealed := p.secrets.newPassword(p.stay.name, label)
	err = p.change(ctx, wire.SetPassword, sealed, func(had []wire.Password) error {
		if at := slices.IndexFunc(had, func(old wire.Password) bool { return replica.Fold(old.Label) == replica.Fold(label) }); at >= 0 {
			return wire.Exists.Errorf("you have a password called %q; choose another label, or remove that one", had[at].Label)
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return string(fresh), nil
}

func (p passwords) Remove(ctx context.Context, label string) error {
	return p.change(ctx, wire.RemovePassword, wire.Password{Label: label}, func(had []wire.Password) error {
		switch {
		case !slices.ContainsFunc(had, func(old wire.Password) bool { return old.Label == label }):
			return wire.NotFound.Errorf("you have no password called %.80q", label)
		case len(had) == 1:
			return wire.Denied.Errorf("this is your last password, and without it you could not log in; add another first")
		}
		return nil
	})
}

// change makes a request, if the login's own password is still in the vault and allow agrees.
func (p passwords) change(ctx context.Context, op wire.Op[wire.PasswordRequest, wire.Nothing], one wire.Password, allow func([]wire.Password) error) error {
	p.stay.changing.Lock()
	defer p.stay.changing.Unlock()
	operator := p.stay.host.config.Operator
	vault, err := wire.Hosted.Call(ctx, operator, p.stay.name)
	if err != nil {
		return err
	}
	if !holds(vault, p.seal) {
		return ua.ErrRevoked
	}
	if err := allow(vault.Passwords); err != nil {
		return err
	}
	// The next look must see this change, even if its caller has left meanwhile.
	_, err = op.Call(context.WithoutCancel(ctx), operator, wire.PasswordRequest{Name: p.stay.name, Password: one})
	return err
}
