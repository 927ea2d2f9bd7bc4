// Package member says what makes a data directory a node of a cluster: a file
// with the cluster's secrets, and the link that brings them to a new node.
package member

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/durable"
	"example.org/ums/keys"
	"example.org/ums/ta/cluster/mesh"
	"example.org/ums/ta/discover"
)

const (
	// Dir holds, within a data directory, the state that is this node's alone.
	Dir = "cluster"
	// File is the member file, within a data directory.
	File = Dir + "/member"
)

// Shared names the files at the top of a data directory that must be the same
// on all nodes: the agent's key, the DKIM key and the self-signed certificate.
// The last is absent until a port needs it.
func Shared() []string { return []string{"umsd.key", "dkim.pem", "self-signed.pem"} }

// Member is the content of the member file, which never changes.
type Member struct {
	Version keys.Version `cbor:"0,keyasint"`
	Cluster `cbor:"1,keyasint"`
	// Name is the address at which the other nodes reach this one.
	Name string `cbor:"2,keyasint"`
	// Founder is set on the node whose data the cluster started from.
	Founder bool `cbor:"3,keyasint,omitempty"`
}

// IsNode reports whether a data directory is, or was being made, a node.
func IsNode(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, Dir))
	return err == nil
}

// ErrInUse marks a node that another process has locked.
var ErrInUse = errors.New("another umsd is using this node's data directory")

// Lock keeps other processes from a node's files until its result is closed. The store's
// lock will not do: a node does not always have the store open, and JetStream, which takes
// no lock, replaces files when it starts, so that another process writes to deleted ones.
func Lock(dir string) (io.Closer, error) {
	lock := flock.New(filepath.Join(dir, Dir), flock.SetFlag(os.O_RDONLY))
	if alone, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !alone {
		return nil, ErrInUse
	}
	return lock, nil
}

// ErrNotMember marks a directory without a member file.
var ErrNotMember = errors.New("is not a node of a cluster")

// Read returns the member file of a data directory.
func Read(dir string) (Member, error) {
	path := filepath.Join(dir, File)
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && IsNode(dir):
		return Member{}, fmt.Errorf("%s %w: it has no %s; if `umsd cluster init` was interrupted run it again, and otherwise empty the directory and join again", dir, ErrNotMember, File)
	case errors.Is(err, fs.ErrNotExist):
		return Member{}, fmt.Errorf("%s %w; `umsd cluster init` starts one", dir, ErrNotMember)
	case err != nil:
		return Member{}, err
	}
	m, err := decode(data)
	if err != nil {
		return Member{}, fmt.Errorf("%s %w", path, err)
	}
	return m, nil
}

func decode(data []byte) (m Member, err error) {
	if found := keys.VersionOf(data); found > keys.Current {
		return m, fmt.Errorf("has format %d and this umsd reads format %d; use the newer umsd", found, keys.Current)
	}
	if err := codec.DecodeChecked(data, &m, m.check); err != nil {
		return m, fmt.Errorf("is damaged; empty the data directory and join again: %w", err)
	}
	return m, nil
}

func (m *Member) check() error {
	return cmp.Or(m.Version.Check(), m.Cluster.check(), discover.CheckEndpoint(m.Name))
}

// Write makes the member file of a data directory.
func (m Member) Write(dir string) error {
	if err := cmp.Or(m.check(), durable.MkdirAll(filepath.Join(dir, Dir))); err != nil {
		return err
	}
	return durable.WriteFile(filepath.Join(dir, File), codec.Encode(m))
}

// Mesh returns how this node reaches the others, given those that it has come
// to know since it joined. What the settings say is for the caller to add.
func (m Member) Mesh(dir string, known []string) mesh.Config {
	return mesh.Config{
		Dir: filepath.Join(dir, Dir), Domain: m.Domain, Secret: m.Secret,
		Name: m.Name, Routes: slices.Concat(m.Nodes, known), Founder: m.Founder,
	}
}
