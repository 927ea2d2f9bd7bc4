package ua

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"example.org/ums/internal/durable"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/internal/replica"
)

// Join enrols this device by a join link, in a new profile. If the link makes a
// new account, it also returns the recovery phrase, which is stored nowhere:
// show it to the user now, or better from [Options.Founded]. A Join that was
// interrupted can be repeated.
//
// Given the profile of a device, or of a whole account, that the server has lost,
// Join and [Recover] enrol it again with the keys and the mail that it has.
func Join(ctx context.Context, dir string, link wire.JoinLink, options Options) (*Agent, *keys.Phrase, error) {
	joining := keyring.Joining{Attempt: link.Token().Hash()}
	if !link.Further {
		joining.Phrase = keys.NewPhrase()
	}
	e, err := beginEnrolling(dir, link.Agent, link.Name, joining, options)
	if err != nil {
		return nil, nil, err
	}
	if e.ring.Joining == nil && link.SendOnly {
		return nil, nil, fmt.Errorf("the profile %s is a full device, and this link is for one that only sends; make another, without --send-only", dir)
	}
	request := wire.JoinRequest{Token: link.Token(), Device: e.name}
	var phrase *keys.Phrase
	gift := fullParcel(e.ring.Share, e.ring.Certificate.Identity)
	if !link.Further {
		if e.ring.Joining != nil {
			phrase = &e.ring.Joining.Phrase
			gift = fullParcel(keyring.FullShare(phrase.Root(), 1))
		}
		if request.Founding, err = replica.Founding(link.Address(), gift.Account, gift.Identity); err != nil {
			return nil, nil, err
		}
	}
	enrolment, err := enrol(ctx, e, wire.Join, request)
	if err == nil && link.Further {
		gift, err = openParcel(link, enrolment.Parcel)
	}
	if err != nil {
		return nil, nil, err
	}
	agent, err := e.finish(link.Address(), enrolment, gift)
	return agent, phrase, err
}

// Recover enrols this device by the recovery phrase alone, in a new profile.
// Sync then brings back the account's mail, contacts and flags.
func Recover(ctx context.Context, dir string, agent wire.PeerLink, name keys.Name, phrase keys.Phrase, options Options) (*Agent, error) {
	root := phrase.Root()
	rootKey := root.Signer().Public()
	e, err := beginEnrolling(dir, agent, name, keyring.Joining{Attempt: keys.Sum("recovery", rootKey[:], agent.Key[:])}, options)
	if err != nil {
		return nil, err
	}
	statement := wire.RecoveryStatement(agent.Key, e.ring.Signer().Public(), name)
	enrolment, err := enrol(ctx, e, wire.Recover, wire.RecoverRequest{Name: name, Device: e.name, Signature: root.Signer().Sign("recovery", statement)})
	if err != nil {
		return nil, err
	}
	return e.finish(name.At(agent.Domain), enrolment, fullParcel(keyring.FullShare(root, min(enrolment.Certificate.Identity.Generation, wire.MaxGeneration))))
}

// enrolling is a profile whose device key is on disk, and not yet known to have
// been accepted.
type enrolling struct {
	dir        string
	options    Options
	ring       keyring.Ring
	passphrase string
	name       string
	home       *device.Connection
}

func beginEnrolling(dir string, agent wire.PeerLink, name keys.Name, joining keyring.Joining, options Options) (*enrolling, error) {
	host, _ := os.Hostname()
	e := &enrolling{dir: dir, options: options, name: cmp.Or(options.DeviceName, host, "device")}
	err := durable.MkdirAll(dir)
	if err == nil && options.Passphrase != nil {
		e.passphrase, err = options.Passphrase()
	}
	if err != nil {
		return nil, err
	}
	e.ring, err = keyring.Read(e.path(), func() (string, error) { return e.passphrase, nil })
	switch {
	case err == nil && e.ring.Joining != nil && e.ring.Joining.Attempt == joining.Attempt:
	case err == nil && e.ring.Joining != nil, errors.Is(err, fs.ErrNotExist):
		e.ring = keyring.Ring{Version: keys.Current, Agent: agent, Device: keys.NewSecret(), Joining: &joining}
		// A cache without its keyring can never be opened again.
		err = errors.Join(os.RemoveAll(filepath.Join(dir, device.CacheFile)), e.ring.Write(e.path(), e.passphrase))
	case err == nil && e.ring.Own == nil && e.ring.Agent.Key == agent.Key && e.ring.Certificate.Address == name.At(agent.Domain):
		e.name = e.ring.Name // The same device, which its server has lost.
	case errors.Is(err, ErrPassphrase):
		err = fmt.Errorf("the profile %s has an account already, and is locked; to enrol it again, give its passphrase with --passphrase", dir)
	case err != nil:
	default:
		err = fmt.Errorf("the profile %s has an account already; choose another directory with --profile", dir)
	}
	e.ring.Agent = agent
	e.home = device.NewConnection(e.ring, nil)
	return e, err
}

func (e *enrolling) path() string { return filepath.Join(e.dir, keyringFile) }

func enrol[Q any](ctx context.Context, e *enrolling, op wire.Op[Q, wire.Enrolment], request Q) (wire.Enrolment, error) {
	enrolment, err := device.AsGuest(ctx, e.home, op, request)
	if wire.Final(err) && e.ring.Joining != nil {
		return enrolment, errors.Join(err, os.Remove(e.path()))
	}
	return enrolment, err
}

func (e *enrolling) finish(address keys.Address, enrolment wire.Enrolment, gift parcel) (*Agent, error) {
	c := enrolment.Certificate
	if c.Verify() != nil || c.Address != address || c.Issuer != e.ring.Agent.Key || c.Identity != gift.Identity {
		return nil, fmt.Errorf("the server gave a certificate that is not that of %s", address)
	}
	ring := e.ring
	if ring.Joining == nil && !ring.Equal(gift.Share) {
		return nil, fmt.Errorf("the profile %s has other keys than this account has now; run `ums device rekey`, or choose another directory with --profile", e.dir)
	}
	ring.Joining, ring.Name, ring.Certificate, ring.Share = nil, enrolment.Device, c, gift.Share
	agent, err := start(e.dir, ring, nil, e.options)
	if err != nil {
		return nil, err
	}
	err = agent.update(func(s session) error {
		for _, record := range gift.Pins {
			if _, err := s.State.Merge(record); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if j := e.ring.Joining; j != nil && j.Phrase != (keys.Phrase{}) && e.options.Founded != nil {
		if err := e.options.Founded(agent, j.Phrase); err != nil {
			return nil, err
		}
	}
	return agent, ring.Write(e.path(), e.passphrase)
}
