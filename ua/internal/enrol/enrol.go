// Package enrol makes a profile a device of an account, and makes the links by
// which further devices join. [Join] and [Recover] can be repeated at any point
// before [Enrolled.Commit].
package enrol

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
	"example.org/ums/ua/internal/uplink"
)

// KeyringFile is the name of the keyring in a profile.
const KeyringFile = "keyring"

// Profile is where a device is enrolled, and how.
type Profile struct {
	Dir string
	// DeviceName is by default the host's.
	DeviceName string
	// Passphrase, if set, gives the one that locks the keyring.
	Passphrase func() (string, error)
}

// Join enrols a device by a join link.
func Join(ctx context.Context, p Profile, link wire.JoinLink) (*Enrolled, error) {
	joining := keyring.Joining{Attempt: link.Token().Hash()}
	if !link.Further {
		joining.Phrase = keys.NewPhrase()
	}
	e, err := begin(p, link.Agent, link.Name, joining)
	if err != nil {
		return nil, err
	}
	if e.ring.Joining == nil && link.SendOnly {
		return nil, fmt.Errorf("the profile %s is a full device, and this link is for one that only sends; make another, without --send-only", p.Dir)
	}
	request := wire.JoinRequest{Token: link.Token(), Device: e.name}
	gift := fullParcel(e.ring.Share, e.ring.Certificate.Identity)
	if !link.Further {
		if e.ring.Joining != nil {
			gift = fullParcel(keyring.FullShare(e.ring.Joining.Phrase.Root(), 1))
		}
		if request.Founding, err = replica.Founding(link.Address(), gift.Account, gift.Identity); err != nil {
			return nil, err
		}
	}
	enrolment, err := ask(ctx, e, wire.Join, request)
	if err == nil && link.Further {
		gift, err = openParcel(link, enrolment.Parcel)
	}
	if err != nil {
		return nil, err
	}
	return e.finish(link.Address(), enrolment, gift)
}

// Recover enrols a device by the recovery phrase.
func Recover(ctx context.Context, p Profile, agent wire.PeerLink, name keys.Name, phrase keys.Phrase) (*Enrolled, error) {
	root := phrase.Root()
	rootKey := root.Signer().Public()
	e, err := begin(p, agent, name, keyring.Joining{Attempt: keys.Sum("recovery", rootKey[:], agent.Key[:])})
	if err != nil {
		return nil, err
	}
	statement := wire.RecoveryStatement(agent.Key, e.ring.Signer().Public(), name)
	enrolment, err := ask(ctx, e, wire.Recover, wire.RecoverRequest{Name: name, Device: e.name, Signature: root.Signer().Sign("recovery", statement)})
	if err != nil {
		return nil, err
	}
	return e.finish(name.At(agent.Domain), enrolment, fullParcel(keyring.FullShare(root, min(enrolment.Certificate.Identity.Generation, wire.MaxGeneration))))
}

// enrolling is a profile whose device key is on disk, and not yet known to have
// been accepted.
type enrolling struct {
	dir        string
	ring       keyring.Ring
	passphrase string
	name       string
	home       *uplink.Connection
}

func begin(p Profile, agent wire.PeerLink, name keys.Name, joining keyring.Joining) (*enrolling, error) {
	host, _ := os.Hostname()
	e := &enrolling{dir: p.Dir, name: cmp.Or(p.DeviceName, host, "device")}
	err := durable.MkdirAll(e.dir)
	if err == nil && p.Passphrase != nil {
		e.passphrase, err = p.Passphrase()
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
		err = errors.Join(os.RemoveAll(filepath.Join(e.dir, device.CacheFile)), e.ring.Write(e.path(), e.passphrase))
	case err == nil && e.ring.Own == nil && e.ring.Agent.Key == agent.Key && e.ring.Certificate.Address == name.At(agent.Domain):
		e.name = e.ring.Name // The same device, which its server has lost.
	case errors.Is(err, keyring.ErrPassphrase):
		err = fmt.Errorf("the profile %s has an account already, and is locked; to enrol it again, give its passphrase with --passphrase", e.dir)
	case err != nil:
	default:
		err = fmt.Errorf("the profile %s has an account already; choose another directory with --profile", e.dir)
	}
	e.ring.Agent = agent
	e.home = uplink.New(e.ring, nil)
	return e, err
}

func (e *enrolling) path() string { return filepath.Join(e.dir, KeyringFile) }

func ask[Q any](ctx context.Context, e *enrolling, op wire.Op[Q, wire.Enrolment], request Q) (wire.Enrolment, error) {
	enrolment, err := uplink.AsGuest(ctx, e.home, op, request)
	if wire.Final(err) && e.ring.Joining != nil {
		return enrolment, errors.Join(err, os.Remove(e.path()))
	}
	return enrolment, err
}

func (e *enrolling) finish(address keys.Address, enrolment wire.Enrolment, gift parcel) (*Enrolled, error) {
	c := enrolment.Certificate
	if c.Verify() != nil || c.Address != address || c.Issuer != e.ring.Agent.Key || c.Identity != gift.Identity {
		return nil, fmt.Errorf("the server gave a certificate that is not that of %s", address)
	}
	ring := e.ring
	if ring.Joining == nil && !ring.Equal(gift.Share) {
		return nil, fmt.Errorf("the profile %s has other keys than this account has now; run `ums device rekey`, or choose another directory with --profile", e.dir)
	}
	ring.Joining, ring.Name, ring.Certificate, ring.Share = nil, enrolment.Device, c, gift.Share
	if moves := enrolment.Moves; len(moves) > len(ring.Moves) {
		if moves.Verify(c.Identity.Root) != nil || moves.Last().To.Address != address {
			return nil, fmt.Errorf("the server gave a false account of where %s has been", address)
		}
		ring.Moves = moves
	}
	done := &Enrolled{Ring: ring, pins: gift.Pins, path: e.path(), passphrase: e.passphrase}
	if j := e.ring.Joining; j != nil && j.Phrase != (keys.Phrase{}) {
		done.Phrase = &j.Phrase
	}
	return done, nil
}

// Enrolled is a device that its agent has accepted.
type Enrolled struct {
	Ring keyring.Ring
	// Phrase is set if the account is new. Commit forgets it.
	Phrase *keys.Phrase

	pins             [][]byte
	path, passphrase string
}

// TakePins stores the pins that another device has left for this one.
func (e *Enrolled) TakePins(s device.Tx) error {
	for _, record := range e.pins {
		if _, err := s.State.Merge(record); err != nil {
			return err
		}
	}
	return nil
}

// Commit writes the keyring, after which the profile can be opened.
func (e *Enrolled) Commit() error { return e.Ring.Write(e.path, e.passphrase) }
