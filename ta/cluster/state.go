package cluster

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/durable"
	"example.org/ums/keys"
	"example.org/ums/ta/cluster/chain"
	"example.org/ums/ta/cluster/roster"
)

// stateFile is within the data directory.
const stateFile = "cluster/position"

// stage is what a data directory holds.
type stage int

const (
	empty    stage = iota // nothing of use
	founding              // a single agent's data, of which JetStream has nothing yet
	holding               // all up to the position, and perhaps more
	left                  // what it had when it left the cluster
)

// state is what a node notes of itself, now and then.
type state struct {
	Version  keys.Version   `cbor:"0,keyasint"`
	ID       roster.ID      `cbor:"1,keyasint"`
	Stage    stage          `cbor:"2,keyasint"`
	Position chain.Position `cbor:"3,keyasint"`
	// Stamp is a batch that the store has had, which shows up an older file in its place.
	Stamp uint64 `cbor:"4,keyasint"`
}

// readState gives a new state to a directory that has none.
func readState(dir string) (s state, _ error) {
	name := filepath.Join(dir, stateFile)
	data, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		rand.Read(s.ID[:])
		return s, s.write(dir)
	} else if err != nil {
		return s, err
	}
	if found := keys.VersionOf(data); found > keys.Current {
		return s, fmt.Errorf("%s has format %d and this umsd reads format %d; use the newer umsd", name, found, keys.Current)
	}
	if err := codec.DecodeChecked(data, &s, func() error { return s.Version.Check() }); err != nil {
		return s, fmt.Errorf("%s is damaged; delete it, and this node fills itself from another: %w", name, err)
	}
	return s, nil
}

func (s state) write(dir string) error {
	name := filepath.Join(dir, stateFile)
	if err := durable.MkdirAll(filepath.Dir(name)); err != nil {
		return err
	}
	s.Version = keys.Current
	return durable.WriteFile(name, codec.Encode(s))
}

// tidy deletes what kills have left of writing the state.
func tidy(dir string) error {
	litter, err := fs.Glob(os.DirFS(dir), path.Join(path.Dir(stateFile), durable.TempPattern))
	for _, name := range litter {
		err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
	}
	return err
}

// Found marks the data of a stopped agent as what a cluster starts from. Call it before
// the directory first runs as a node.
func Found(dir string) error {
	s := state{Stage: founding}
	rand.Read(s.ID[:])
	return s.write(dir)
}

// HasLeft reports whether the node of a data directory has left its cluster.
func HasLeft(dir string) bool { return isAt(dir, left) }

// IsFounding reports whether a data directory is a founder's that no node can have copied.
func IsFounding(dir string) bool { return isAt(dir, founding) }

// CheckFilled gives [ErrNoData] for a node that is being filled. That answers commands
// through its leader, so one that also reads its files would find too few.
func CheckFilled(dir string) error {
	if isAt(dir, empty) {
		return fmt.Errorf("%s %w", dir, ErrNoData)
	}
	return nil
}

func isAt(dir string, at stage) bool {
	var s state
	data, _ := os.ReadFile(filepath.Join(dir, stateFile))
	return codec.DecodeLoose(data, &s) == nil && s.Stage == at
}

// Addresses returns the names of the nodes that a data directory knows.
func Addresses(dir string) (names []string, _ error) {
	r, err := roster.Read(dir)
	for _, m := range r.Members {
		names = append(names, m.Name)
	}
	return names, err
}
