package ua

import (
	"context"
	"errors"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/password"
)

// PasswordInfo describes an app password: its Label, when it was Created, whether it
// is Void, as the user's keys have been replaced since, and whether it is This login's.
type PasswordInfo = password.Info

// AddPassword returns a new app password for the bridge. Only its hash is kept.
func (a *Agent) AddPassword(label string) (string, error) { return password.Add(a.device, label) }

// Passwords returns the app passwords, oldest first.
func (a *Agent) Passwords() ([]PasswordInfo, error) { return password.All(a.device, keys.Hash{}) }

// RemovePassword voids an app password, and soon ends the logins made with it.
func (a *Agent) RemovePassword(label string) error { return password.Remove(a.device, label) }

// ErrLogin is the answer to a wrong name and to a wrong password alike.
var ErrLogin = errors.New("wrong name or password; a mail client needs an app password")

// ErrDisabled is the kind of [ErrLogin] that answers the right password of a disabled account.
var ErrDisabled error = disabledError{}

type disabledError struct{}

func (disabledError) Error() string { return wire.Disabled().Error() }
func (disabledError) Unwrap() error { return ErrLogin }

// AppPasswords are those that open an account where one login has: a bridge's are in the
// state log, and a hosted account's in its server's vault.
type AppPasswords interface {
	// List returns them, oldest first.
	List(ctx context.Context) ([]PasswordInfo, error)
	// Add returns a new one, or [wire.Exists] if its label is taken.
	Add(ctx context.Context, label string) (string, error)
	// Remove voids one, and soon ends the logins made with it. A hosted account keeps its last.
	Remove(ctx context.Context, label string) error
}

// bridgePasswords are those of a login whose own has some hash.
type bridgePasswords struct {
	agent *Agent
	this  keys.Hash
}

func (b bridgePasswords) List(context.Context) ([]PasswordInfo, error) {
	return password.All(b.agent.device, b.this)
}

func (b bridgePasswords) Add(_ context.Context, label string) (string, error) {
	if err := b.check(); err != nil {
		return "", err
	}
	return b.agent.AddPassword(label)
}

func (b bridgePasswords) Remove(_ context.Context, label string) error {
	if err := b.check(); err != nil {
		return err
	}
	return b.agent.RemovePassword(label)
}

// check keeps a password that has been removed from changing anything before its login ends.
func (b bridgePasswords) check() error {
	known, err := password.Known(b.agent.device, b.this)
	if err == nil && !known {
		return ErrRevoked
	}
	return err
}

// ErrRevoked refuses a change of [AppPasswords] by a login whose own has been removed.
var ErrRevoked = wire.Denied.Errorf("the password that you logged in with has been removed; log in with another")

// Login is an account, opened for one connection to a gateway. The agent is
// running, as by [Agent.Run], and may be shared with other logins.
type Login struct {
	*Agent
	AppPasswords AppPasswords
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
	return &Login{Agent: a, AppPasswords: bridgePasswords{a, hash}, Revoked: revoked, Close: stop}, nil
}
