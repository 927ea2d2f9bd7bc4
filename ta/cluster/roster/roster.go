// Package roster knows the nodes of a cluster: who belongs to it, and what each has last
// said of itself. It also has the decisions that follow from those alone.
package roster

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/durable"
	"example.org/ums/keys"
)

// File is the roster's name in a data directory. Only the leader writes it.
const File = "nodes"

const (
	// Least is the number of nodes below which a cluster neither starts nor shrinks.
	Least = 3
	// maxLeft bounds the former nodes that are remembered.
	maxLeft = 64
)

// ID is random, and lasts as long as a node's data directory.
type ID [16]byte

// Roster is the list of a cluster's nodes. Its methods leave it unchanged.
type Roster struct {
	Version keys.Version `cbor:"0,keyasint"`
	// Members are in the order of their joining.
	Members []Member `cbor:"1,keyasint"`
	// Left has those who may not come back with the data that they had.
	Left []ID `cbor:"2,keyasint,omitempty"`
}

// Member is a node.
type Member struct {
	// Name is its cluster address.
	Name string `cbor:"1,keyasint"`
	ID   ID     `cbor:"2,keyasint"`
	// Endpoints are where clients reach it.
	Endpoints []string `cbor:"3,keyasint"`
	// Format is the version of the store that its program writes.
	Format int `cbor:"4,keyasint"`
	// Leaving is set while its share of JetStream's data moves to the others.
	Leaving bool `cbor:"5,keyasint,omitempty"`
}

// Read returns the roster in a data directory, which is empty until the cluster first serves.
func Read(dir string) (r Roster, _ error) {
	path := filepath.Join(dir, File)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	} else if err != nil {
		return r, err
	}
	if found := keys.VersionOf(data); found > keys.Current {
		return r, fmt.Errorf("%s has format %d and this umsd reads format %d; use the newer umsd", path, found, keys.Current)
	}
	if err := codec.DecodeLoose(data, &r); err != nil {
		return r, fmt.Errorf("%s is damaged; copy it from another node: %w", path, err)
	}
	return r, nil
}

// Write replaces the roster in a data directory.
func (r Roster) Write(dir string) error {
	r.Version = keys.Current
	return durable.WriteFile(filepath.Join(dir, File), codec.Encode(r))
}

// Find returns the member with a name.
func (r Roster) Find(name string) (Member, bool) {
	if at := r.index(name); at >= 0 {
		return r.Members[at], true
	}
	return Member{}, false
}

func (r Roster) index(name string) int {
	return slices.IndexFunc(r.Members, func(m Member) bool { return m.Name == name })
}

// With returns the roster with a member added, or in the place of the one with its name.
func (r Roster) With(m Member) Roster {
	r.Members = slices.Clone(r.Members)
	if at := r.index(m.Name); at >= 0 {
		r.Members[at] = m
	} else {
		r.Members = append(r.Members, m)
	}
	return r
}

// Without returns the roster after a member has left.
func (r Roster) Without(m Member) Roster {
	r.Members = slices.DeleteFunc(slices.Clone(r.Members), func(other Member) bool { return other.Name == m.Name })
	r.Left = append(slices.Clone(r.Left[max(0, len(r.Left)+1-maxLeft):]), m.ID)
	return r
}

// Endpoints returns those of all who stay: first the first of each, then the second.
func (r Roster) Endpoints() (all []string) {
	for rank, more := 0, true; more; rank++ {
		more = false
		for _, m := range r.Members {
			if more = more || rank < len(m.Endpoints); rank < len(m.Endpoints) && !m.Leaving && !slices.Contains(all, m.Endpoints[rank]) {
				all = append(all, m.Endpoints[rank])
			}
		}
	}
	return all
}
