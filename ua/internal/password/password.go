// Package password keeps the app passwords with which other programs log in to a
// gateway.
package password

import (
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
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

// Hash takes the account's secret once that has been replaced, so that nothing
// which a holder of earlier keys knew or logged is a password.
func Hash(d *device.Device, p keys.Password) keys.Hash {
	hash := p.Secret().Commit("bridge password")
	if replaced(d) == 0 {
		return hash
	}
	return keys.Hash(keys.Secret(d.Self.Account).Derive("bridge password", hash[:]))
}

func replaced(d *device.Device) int { return len(d.Self.Share.Former) }

// Info describes an app password.
type Info struct {
	Label   string
	Created time.Time
	// Void is set if the user's keys have been replaced since. Its label can be used again.
	Void bool
	// This is set for the one that the login which asks has given.
	This bool
}

// ParseLabel returns a label as it is kept.
func ParseLabel(text string) (string, error) {
	const maxLabel = 64
	label := strings.TrimSpace(text)
	if label == "" || len(label) > maxLabel || strings.ContainsFunc(label, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return "", wire.Invalid.Errorf("%.80q cannot be a label; use 1 to %d bytes of plain text, such as phone", label, maxLabel)
	}
	return label, nil
}

// Add returns a new app password for the bridge. Only its hash is kept.
func Add(d *device.Device, label string) (string, error) {
	label, err := ParseLabel(label)
	if err != nil {
		return "", err
	}
	fresh := keys.NewPassword()
	return string(fresh), d.UpdateFull(func(s device.Tx) error {
		row := state.Row(replica.Fold(label))
		if old, _ := passwords.Get(s.State, row); old.Label != "" && old.Replaced == replaced(d) {
			return wire.Exists.Errorf("you have a password called %q; choose another label, or `ums password rm` that one", old.Label)
		}
		passwords.Set(s.State, row, password{label, Hash(d, fresh), s.Now, replaced(d)})
		return nil
	})
}

// All returns the app passwords, oldest first, and marks any that has a hash.
func All(d *device.Device, this keys.Hash) ([]Info, error) {
	return device.ViewFull(d, func(s device.Tx) (all []Info, _ error) {
		for _, p := range passwords.All(s.State) {
			if p.Label != "" {
				all = append(all, Info{p.Label, p.Created.Std(), p.Replaced != replaced(d), p.Hash == this})
			}
		}
		slices.SortFunc(all, func(a, b Info) int { return a.Created.Compare(b.Created) })
		return all, nil
	})
}

// Remove voids an app password.
func Remove(d *device.Device, label string) error {
	return d.UpdateFull(func(s device.Tx) error {
		row := state.Row(replica.Fold(label))
		if old, _ := passwords.Get(s.State, row); old.Label == "" {
			return wire.NotFound.Errorf("you have no password called %.80q; `ums password ls` lists yours", label)
		}
		passwords.Set(s.State, row, password{})
		return nil
	})
}

// Known reports whether a password with that hash is in use.
func Known(d *device.Device, hash keys.Hash) (bool, error) {
	return device.ViewFull(d, func(s device.Tx) (bool, error) {
		for _, p := range passwords.All(s.State) {
			if p.Label != "" && p.Hash == hash {
				return true, nil
			}
		}
		return false, nil
	})
}

// Watch closes revoked soon after a password has been removed or voided, unless
// stop has been called.
func Watch(d *device.Device, hash keys.Hash) (revoked <-chan struct{}, stop func()) {
	gone, closed := make(chan struct{}), make(chan struct{})
	go func() {
		const every = time.Second
		for tick := time.Tick(every); ; {
			select {
			case <-closed:
				return
			case <-tick:
			}
			if known, err := Known(d, hash); err == nil && !known || errors.Is(err, replica.ErrOutdated) {
				close(gone)
				return
			}
		}
	}()
	return gone, func() { close(closed) }
}
