package ua

import (
	"context"
	"errors"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/password"
)

// PasswordInfo describes an app password: its Label, when it was Created, and
// whether it is Void, as the user's keys have been replaced since.
type PasswordInfo = password.Info

// AddPassword returns a new app password for the bridge. Only its hash is kept.
func (a *Agent) AddPassword(label string) (string, error) { return password.Add(a.device, label) }

// Passwords returns the app passwords, oldest first.
func (a *Agent) Passwords() ([]PasswordInfo, error) { return password.All(a.device) }

// RemovePassword voids an app password, and soon ends the logins made with it.
func (a *Agent) RemovePassword(label string) error { return password.Remove(a.device, label) }

// ErrLogin is the answer to a wrong name and to a wrong password alike.
var ErrLogin = errors.New("wrong name or password; a mail client needs an app password")

// ErrDisabled is the kind of [ErrLogin] that answers the right password of a disabled account.
var ErrDisabled error = disabledError{}

type disabledError struct{}

func (disabledError) Error() string { return wire.Disabled().Error() }
func (disabledError) Unwrap() error { return ErrLogin }

// Login is an account, opened for one connection to a gateway. The agent is
// running, as by [Agent.Run], and may be shared with other logins.
type Login struct {
	*Agent
	// Revoked is closed if the password is removed meanwhile.
	Revoked <-chan struct{}
	// Close ends the login, and must be called once.
	Close func()
}

// Login checks the user's address, or its name alone, and an app password. It is
// for an agent on which [Agent.Run] is running.
func (a *Agent) Login(ctx context.Context, name, secret string) (*Login, error) {
	a.Refresh(ctx) // Another device may just have added it, or removed it.
	hash := password.Hash(a.device, keys.Password(secret))
	known, err := password.Known(a.device, hash)
	if err != nil {
		return nil, err
	}
	if !known || !a.self.AnswersTo(strings.ToLower(strings.TrimSpace(name))) {
		return nil, ErrLogin
	}
	revoked, stop := password.Watch(a.device, hash)
	return &Login{Agent: a, Revoked: revoked, Close: stop}, nil
}
