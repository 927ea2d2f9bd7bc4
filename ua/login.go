package ua

import "errors"

// ErrLogin is the answer to a wrong name and to a wrong password alike.
var ErrLogin = errors.New("wrong name or password; a mail client needs an app password")

// Login is an account, opened for one connection to a gateway. The agent is
// running, as by [Agent.Run], and may be shared with other logins.
type Login struct {
	*Agent
	// Revoked is closed if the password is removed meanwhile.
	Revoked <-chan struct{}
	// Close ends the login, and must be called once.
	Close func()
}
