package ua

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/moving"
	"example.org/ums/ua/internal/rekey"
)

// Rekey is [Open] for a device whose user has replaced their keys on another. It
// gives the profile the new ones, and keeps all that it has, sent or not. It is
// harmless on a device that has them. Agents that were open on the profile then fail.
func Rekey(ctx context.Context, dir string, phrase keys.Phrase, options Options) (*Agent, error) {
	passphrase, ask := "", options.Passphrase
	if ask != nil {
		options.Passphrase = func() (_ string, err error) {
			passphrase, err = ask()
			return passphrase, err
		}
	}
	old, err := readKeyring(dir, options)
	if err != nil {
		return nil, err
	}
	old.Agent = device.LatestLink(dir, old)
	ring, err := rekey.Fetch(ctx, old, phrase.Root())
	if errors.Is(err, wire.Moved) {
		if ring, _, err = moving.Follow(ctx, old, old.Agent.Endpoints, moving.Patience); err == nil {
			ring, err = rekey.Fetch(ctx, ring, phrase.Root())
		}
	}
	if err == nil && ring.Certificate != old.Certificate {
		err = ring.Write(filepath.Join(dir, keyringFile), passphrase)
	}
	if err != nil {
		return nil, err
	}
	a, err := start(device.Config{Dir: dir, Ring: ring}, options)
	if err != nil {
		return nil, err
	}
	if err := rekey.Confirm(ctx, ring, phrase.Root()); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

// RevokeAndRotate is [Agent.Revoke], and then replaces the identity key, the public
// inbox, the contacts' mailboxes, the own target and the state log, rotates the named
// targets that the user owns, and voids the app passwords and webhooks.
//
// It returns the profile, opened with the new keys. The user's other
// devices each need [Rekey]. One that was interrupted can be repeated, on any device.
func RevokeAndRotate(ctx context.Context, dir, name string, phrase keys.Phrase, options Options) (*Agent, error) {
	if options.Passphrase != nil {
		options.Passphrase = sync.OnceValues(options.Passphrase)
	}
	old, err := Rekey(ctx, dir, phrase, options)
	if err != nil {
		return nil, err
	}
	defer old.Close()
	generation, err := old.replaceKeys(ctx, name, phrase.Root())
	if err != nil {
		return nil, err
	}
	a, err := Rekey(ctx, dir, phrase, options)
	if err != nil {
		return nil, err
	}
	if err := a.useNewKeys(ctx, generation); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

func (a *Agent) useNewKeys(ctx context.Context, generation keys.Generation) error {
	if a.Generation() < generation {
		return errors.New("the server has not taken the new keys")
	}
	return a.Sync(ctx)
}

// Exposure is someone else's private target, whose keys a stolen device has too.
type Exposure struct {
	Name string
	// Owner can rotate it. It is empty if the target does not say who that is.
	Owner keys.Address
}

// Exposed returns the targets that [RevokeAndRotate] has to leave as they are.
func (a *Agent) Exposed() ([]Exposure, error) {
	return viewFull(a, func(s session) (all []Exposure, _ error) {
		for _, t := range s.Named() {
			charter, _ := s.Charter(t.ID)
			_, seated := s.roster().SeatOf(t.ID, a.Address())
			if !t.Owns() && charter.Policy.Phase == target.Open && (seated || charter.Policy.Audience == target.Invitees) {
				all = append(all, Exposure{t.Title.Name, s.Present(s.PresentTitle(t).Owner)})
			}
		}
		return all, nil
	})
}

// replaceKeys returns the first generation that the device which it revokes lacks.
func (a *Agent) replaceKeys(ctx context.Context, name string, root keys.Root) (keys.Generation, error) {
	switch {
	case a.SendOnly():
		return 0, ErrSendOnly
	case name == a.DeviceName():
		return 0, wire.Invalid.Errorf("this device would get the new keys; revoke it from another, which `ums recover` can make")
	}
	if err := a.Revoke(ctx, name); err != nil {
		return 0, err
	}
	account, err := a.Account(ctx)
	if err = errors.Join(err, a.device.CatchUp(ctx)); err != nil {
		return 0, err
	}
	at := slices.IndexFunc(account.Devices, func(d Device) bool { return d.Name == name })
	if at < 0 {
		return 0, wire.NotFound.Errorf("you have no device %q", name)
	}
	if done, err := rekey.Replaced(a.device, account.Devices[at].Key); done || err != nil {
		return a.self.Generation(), err
	}
	return a.self.Generation() + 1, rekey.Replace(ctx, a.device, root, account.Devices[at].Key)
}
