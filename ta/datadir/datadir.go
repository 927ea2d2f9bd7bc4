// Package datadir knows the files of an agent's data directory, besides the store's: the
// key file, and the address at which the operator's commands find a running agent.
// [Create] makes the keys, and [Read] is the first call on a directory that has them.
package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/durable"
	"example.org/ums/keys"
	"example.org/ums/ta/backup"
	node "example.org/ums/ta/cluster/member"
	"example.org/ums/ta/internal/seed"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
)

// The files of a data directory, besides the store's.
const (
	keyFile = "umsd.key"
	// addressFile tells the operator's commands where a running agent listens.
	addressFile = "umsd.address"
)

// ErrNoData marks a directory in which no agent has been made.
var ErrNoData = errors.New("holds no ums server")

// Keys is the content of the key file.
type Keys struct {
	Version keys.Version `cbor:"0,keyasint"`
	Secret  keys.Secret  `cbor:"1,keyasint"`
	// Recovery is the public half of the organisation's recovery key. The
	// phrase that derives the other half is kept off the server.
	Recovery keys.Recipient `cbor:"2,keyasint"`
	// Backup comes from the phrase too, and shows that a backup is this agent's.
	Backup keys.Secret `cbor:"3,keyasint"`
}

// Agent returns the key by which others know the agent.
func (k Keys) Agent() keys.Signer { return seed.Agent(k.Secret) }

// Operator returns the key that opens the operator's lane.
func (k Keys) Operator() keys.Signer { return seed.Operator(k.Secret) }

// CheckVacant returns an error if a directory has any part of an agent.
func CheckVacant(dir string) error {
	for _, name := range []string{keyFile, store.File, node.Dir} {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s holds a ums server already (%s); start it with `umsd serve`, or choose another directory", dir, name)
		}
	}
	return nil
}

// Create makes the key file of a new agent. The phrase is the organisation's
// recovery phrase, which is stored nowhere.
func Create(dir string, phrase keys.Phrase) (Keys, error) {
	if err := CheckVacant(dir); err != nil {
		return Keys{}, err
	}
	sealing := backup.KeysOf(phrase)
	own := Keys{keys.Current, keys.NewSecret(), sealing.Recovery, sealing.Proof}
	if err := durable.MkdirAll(dir); err != nil {
		return Keys{}, err
	}
	return own, durable.WriteFile(filepath.Join(dir, keyFile), codec.Encode(own))
}

// Seed returns the secret from which the keys of a directory's agent are derived.
func Seed(dir string) (keys.Secret, error) {
	own, err := Read(dir)
	return own.Secret, err
}

// Read returns the keys, and checks that the store is there. A missing one is never made
// afresh, which would pass off an unmounted disk as an empty server.
func Read(dir string) (Keys, error) {
	var own Keys
	data, err := os.ReadFile(filepath.Join(dir, keyFile))
	switch absent := errors.Is(err, fs.ErrNotExist); {
	case absent && node.IsNode(dir):
		return own, fmt.Errorf("%s %w yet: it is a new node, which gets its cluster's data when `umsd serve` runs", dir, ErrNoData)
	case absent:
		return own, fmt.Errorf("%s %w: it has no %s", dir, ErrNoData, keyFile)
	case err != nil:
		return own, err
	}
	if found := keys.VersionOf(data); found > keys.Current {
		return own, fmt.Errorf("%s has format %d and this umsd reads format %d; use the newer umsd", filepath.Join(dir, keyFile), found, keys.Current)
	}
	if err := codec.DecodeChecked(data, &own, func() error { return own.Version.Check() }); err != nil {
		return own, fmt.Errorf("%s is damaged; put it back from a backup: %w", filepath.Join(dir, keyFile), err)
	}
	if info, err := os.Stat(filepath.Join(dir, store.File)); err != nil || info.Size() == 0 {
		return own, fmt.Errorf("%s has a key, and its %s is missing or empty; put that back from a backup", dir, store.File)
	}
	return own, nil
}

// BackupKeys returns those with which the backups of a data directory are sealed.
func BackupKeys(dir string) (backup.Keys, error) {
	own, err := Read(dir)
	return backup.Keys{Recovery: own.Recovery, Proof: own.Backup}, err
}

// Gateway derives a person like any other, whose phrase nobody is ever shown.
func (k Keys) Gateway(domain keys.Domain) wire.GatewayKeys {
	secret := k.Secret.Derive("gateway")
	account, identity := keys.Phrase(secret[:]).Root().Account(1)
	return wire.GatewayKeys{
		Certificate: keys.Certify(k.Agent(), wire.GatewayName.At(domain), identity),
		Voice:       account.Voice(),
		Seed:        keys.Secret(account).Derive("inbox"),
	}
}
