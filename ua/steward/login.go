package steward

import (
	"context"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// Login is the hash of the password that opens the operator's view in a browser. The
// zero one is off, and admits nobody.
type Login keys.Hash

func loginOf(password keys.Password) Login {
	return Login(password.Secret().Commit("operator password"))
}

// IsOff reports whether there is no password.
func (l Login) IsOff() bool { return l == Login{} }

// Admits reports whether a password is the right one.
func (l Login) Admits(password keys.Password) bool { return l == loginOf(password) }

// PresentLogin returns the one that holds now.
func PresentLogin(ctx context.Context, agent wire.Caller) (Login, error) {
	hash, err := wire.OperatorLogin.Call(ctx, agent, wire.Nothing{})
	return Login(hash), err
}

// NewPassword replaces the password, or gives the view its first.
func NewPassword(ctx context.Context, agent wire.Caller) (keys.Password, error) {
	password := keys.NewPassword()
	_, err := wire.SetOperatorLogin.Call(ctx, agent, keys.Hash(loginOf(password)))
	return password, err
}

// RemovePassword turns the view off.
func RemovePassword(ctx context.Context, agent wire.Caller) error {
	_, err := wire.SetOperatorLogin.Call(ctx, agent, keys.Hash{})
	return err
}
