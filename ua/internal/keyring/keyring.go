// Package keyring keeps a device's secrets in one file that only its user can
// read, locked by a passphrase if they want one.
package keyring

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"filippo.io/age"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/durable"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// The errors of a keyring that has a passphrase.
var (
	ErrLocked     = errors.New("the keyring is locked with a passphrase")
	ErrPassphrase = errors.New("that is not the keyring's passphrase")
)

// workFactor makes scrypt take 128 MiB.
const workFactor = 17

// ageMagic is how a locked keyring starts.
const ageMagic = "age-encryption.org/"

// Ring is all that a device knows and could not get back from its agent.
type Ring struct {
	Version keys.Version  `cbor:"0,keyasint"`
	Agent   wire.PeerLink `cbor:"1,keyasint"`
	// Device derives the connection key and the key of the cache.
	Device keys.Secret `cbor:"2,keyasint"`
	// Joining is set until the agent's answer is on disk.
	Joining *Joining `cbor:"3,keyasint,omitempty"`

	Name        string           `cbor:"4,keyasint,omitempty"`
	Certificate keys.Certificate `cbor:"5,keyasint,omitzero"`
	Share       `cbor:"6,keyasint"`

	// Moves are the account's. Since is as in [wire.Whereabouts], after the last.
	Moves target.Moves `cbor:"7,keyasint,omitempty"`
	Since wire.Cursor  `cbor:"8,keyasint,omitzero"`

	// Restored is when a hosted account's server was last put back from a backup, if ever.
	// The numbers that the account's cache had given out by then are not known.
	Restored tism.Time `cbor:"-"`
}

// Signer returns the key with which the device connects.
func (r Ring) Signer() keys.Signer { return r.Device.Derive("connection").Signer() }

// Share is what a device is given of its account.
type Share struct {
	Voice keys.Secret `cbor:"1,keyasint,omitzero"`
	// Account is what a full device has; Own is what one that only sends has
	// in its place, to leave copies of what it sent.
	Account keys.Account  `cbor:"2,keyasint,omitzero"`
	Own     *target.Route `cbor:"3,keyasint,omitempty"`
	// Former has the accounts of all earlier generations, in order, which open old
	// mail. A device that only sends has FormerVoices instead, for its old memos.
	Former       []keys.Account `cbor:"4,keyasint,omitempty"`
	FormerVoices []keys.Secret  `cbor:"5,keyasint,omitempty"`
}

// Joining lets a join that was interrupted be repeated with the same keys.
type Joining struct {
	// Phrase is that of a new account. Nothing else ever stores it.
	Phrase keys.Phrase `cbor:"1,keyasint,omitzero"`
	// Attempt tells a repeat from a join by another link.
	Attempt keys.Hash `cbor:"2,keyasint"`
}

// Read opens a keyring. It calls passphrase, which may be nil, only if the
// keyring is locked.
func Read(path string, passphrase func() (string, error)) (Ring, error) {
	data, err := os.ReadFile(path)
	if err == nil && bytes.HasPrefix(data, []byte(ageMagic)) {
		data, err = unlock(data, passphrase)
	}
	if err != nil {
		return Ring{}, err
	}
	return parse(path, data)
}

func parse(path string, data []byte) (Ring, error) {
	if found := keys.VersionOf(data); found > keys.Current {
		return Ring{}, fmt.Errorf("%s has format %d and this ums reads format %d; use the newer ums", path, found, keys.Current)
	}
	var ring Ring
	if err := codec.DecodeChecked(data, &ring, func() error { return ring.Version.Check() }); err != nil {
		return Ring{}, fmt.Errorf("%s is damaged; `ums recover` makes a new profile from your phrase: %w", path, err)
	}
	return ring, nil
}

func unlock(locked []byte, ask func() (string, error)) ([]byte, error) {
	if ask == nil {
		return nil, ErrLocked
	}
	passphrase, err := ask()
	if err != nil {
		return nil, err
	}
	identity, err := age.NewScryptIdentity(passphrase)
	if err != nil {
		return nil, ErrPassphrase
	}
	plain, err := age.Decrypt(bytes.NewReader(locked), identity)
	if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
		return nil, ErrPassphrase
	} else if err != nil {
		return nil, fmt.Errorf("unlocking the keyring: %w", err)
	}
	return io.ReadAll(plain)
}

// Write replaces a keyring, and locks it unless the passphrase is empty.
func (r Ring) Write(path, passphrase string) error { return r.write(path, passphrase, workFactor) }

func (r Ring) write(path, passphrase string, work int) error {
	if passphrase == "" {
		return durable.WriteFile(path, codec.Encode(r))
	}
	recipient, err := age.NewScryptRecipient(passphrase)
	if err != nil {
		return err
	}
	recipient.SetWorkFactor(work)
	var locked bytes.Buffer
	w, err := age.Encrypt(&locked, recipient)
	if err != nil {
		return err
	}
	_, err = w.Write(codec.Encode(r))
	if err := errors.Join(err, w.Close()); err != nil {
		return err
	}
	return durable.WriteFile(path, locked.Bytes())
}
