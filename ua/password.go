package ua

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/state"
)

// passwords is in the state log, so each works at the bridge of any device.
const passwords state.Table[password] = "password" // label, folded

// password is zero once it has been removed.
type password struct {
	Label   string    `cbor:"1,keyasint,omitempty"`
	Hash    keys.Hash `cbor:"2,keyasint,omitzero"`
	Created tism.Time `cbor:"3,keyasint,omitempty"`
	// Replaced is how often the user's keys had been when it was made.
	Replaced int `cbor:"4,keyasint,omitempty"`
}

// hashPassword takes the account's secret once that has been replaced, so that
// nothing which a holder of earlier keys knew or logged is a password.
func (a *Agent) hashPassword(p keys.Password) keys.Hash {
	hash := p.Secret().Commit("bridge password")
	if a.replaced() == 0 {
		return hash
	}
	return keys.Hash(keys.Secret(a.self.Account).Derive("bridge password", hash[:]))
}

func (a *Agent) replaced() int { return len(a.self.Share.Former) }

// PasswordInfo describes an app password.
type PasswordInfo struct {
	Label   string
	Created time.Time
	// Void is set if the user's keys have been replaced since. Its label can be used again.
	Void bool
}

// AddPassword returns a new app password for the bridge. Only its hash is kept.
func (a *Agent) AddPassword(label string) (string, error) {
	const maxLabel = 64
	if label = strings.TrimSpace(label); label == "" || len(label) > maxLabel || strings.ContainsFunc(label, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return "", wire.Invalid.Errorf("%.80q cannot be a label; use 1 to %d bytes of plain text, such as phone", label, maxLabel)
	}
	fresh := keys.NewPassword()
	return string(fresh), a.updateFull(func(s session) error {
		row := state.Row(replica.Fold(label))
		if old, _ := passwords.Get(s.State, row); old.Label != "" && old.Replaced == a.replaced() {
			return wire.Exists.Errorf("you have a password called %q; choose another label, or `ums password rm` that one", old.Label)
		}
		passwords.Set(s.State, row, password{label, a.hashPassword(fresh), s.Now, a.replaced()})
		return nil
	})
}

// Passwords returns the app passwords, oldest first.
func (a *Agent) Passwords() ([]PasswordInfo, error) {
	return viewFull(a, func(s session) (all []PasswordInfo, _ error) {
		for _, p := range passwords.All(s.State) {
			if p.Label != "" {
				all = append(all, PasswordInfo{p.Label, p.Created.Std(), p.Replaced != a.replaced()})
			}
		}
		slices.SortFunc(all, func(a, b PasswordInfo) int { return a.Created.Compare(b.Created) })
		return all, nil
	})
}

// RemovePassword voids an app password, and soon ends the logins made with it.
func (a *Agent) RemovePassword(label string) error {
	return a.updateFull(func(s session) error {
		row := state.Row(replica.Fold(label))
		if old, _ := passwords.Get(s.State, row); old.Label == "" {
			return wire.NotFound.Errorf("you have no password called %.80q; `ums password ls` lists yours", label)
		}
		passwords.Set(s.State, row, password{})
		return nil
	})
}

func (a *Agent) hasPassword(hash keys.Hash) (bool, error) {
	return viewFull(a, func(s session) (bool, error) {
		for _, p := range passwords.All(s.State) {
			if p.Label != "" && p.Hash == hash {
				return true, nil
			}
		}
		return false, nil
	})
}

// Login checks the user's address, or its name alone, and an app password. It is
// for an agent on which [Agent.Run] is running.
func (a *Agent) Login(ctx context.Context, name, password string) (*Login, error) {
	a.Refresh(ctx) // Another device may just have added it, or removed it.
	hash := a.hashPassword(keys.Password(password))
	known, err := a.hasPassword(hash)
	if err != nil {
		return nil, err
	}
	if name = strings.ToLower(strings.TrimSpace(name)); !known || name != string(a.Address()) && name != string(a.Address().Name()) {
		return nil, ErrLogin
	}
	revoked, closed := make(chan struct{}), make(chan struct{})
	go func() {
		const every = time.Second
		for tick := time.Tick(every); ; {
			select {
			case <-closed:
				return
			case <-tick:
			}
			if known, err := a.hasPassword(hash); err == nil && !known || errors.Is(err, replica.ErrOutdated) {
				close(revoked)
				return
			}
		}
	}()
	return &Login{Agent: a, Revoked: revoked, Close: func() { close(closed) }}, nil
}
