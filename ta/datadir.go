package ta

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
)

// The files of a data directory, besides the store's.
const (
	keyFile = "umsd.key"
	// addressFile tells the operator's commands where a running agent listens.
	addressFile = "umsd.address"
)

// ErrNoData marks a directory in which no agent has been made.
var ErrNoData = errors.New("holds no ums server")

// agentKeys is the content of the key file.
type agentKeys struct {
	Version keys.Version `cbor:"0,keyasint"`
	Secret  keys.Secret  `cbor:"1,keyasint"`
	// Recovery is the public half of the organisation's recovery key. The
	// phrase that derives the other half is kept off the server.
	Recovery keys.Recipient `cbor:"2,keyasint"`
	// Backup comes from the phrase too, and shows that a backup is this agent's.
	Backup keys.Secret `cbor:"3,keyasint"`
}

func (k agentKeys) agent() keys.Signer    { return seed.Agent(k.Secret) }
func (k agentKeys) operator() keys.Signer { return seed.Operator(k.Secret) }

// NoteAddress tells the operator's commands where to dial. It writes nothing if the
// address is as it was, so that an agent can start on a full disk.
func NoteAddress(dir, address string) error {
	path := filepath.Join(dir, addressFile)
	if was, _ := os.ReadFile(path); string(was) == address {
		return nil
	}
	return durable.WriteFile(path, []byte(address))
}

// CheckVacant returns an error if a directory has any part of an agent.
func CheckVacant(dir string) error {
	for _, name := range []string{keyFile, store.File, node.Dir} {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s holds a ums server already (%s); start it with `umsd serve`, or choose another directory", dir, name)
		}
	}
	return nil
}

// Init makes an agent's key and empty store. The phrase is the organisation's
// recovery phrase, which is stored nowhere.
func Init(dir string, domain keys.Domain, phrase keys.Phrase) error {
	if err := CheckVacant(dir); err != nil {
		return err
	}
	sealing := backup.KeysOf(phrase)
	own := agentKeys{keys.Current, keys.NewSecret(), sealing.Recovery, sealing.Proof}
	if err := durable.MkdirAll(dir); err != nil {
		return err
	}
	if err := durable.WriteFile(filepath.Join(dir, keyFile), codec.Encode(own)); err != nil {
		return err
	}
	agent, err := open(Config{Dir: dir, Domain: domain}, own, 0)
	if err != nil {
		return err
	}
	return agent.Close()
}

// Seed returns the secret from which the keys of a directory's agent are derived.
func Seed(dir string) (keys.Secret, error) {
	own, err := readKeys(dir)
	return own.Secret, err
}

// readKeys also checks that the store is there. A missing one is never made
// afresh, which would pass off an unmounted disk as an empty server.
func readKeys(dir string) (agentKeys, error) {
	var own agentKeys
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
