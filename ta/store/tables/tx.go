package tables

import (
	"fmt"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Tx is a transaction, with the conditions that its commands may depend on.
type Tx struct {
	*kv.Tx
	// Lists has each target's content list.
	Lists kv.Lists
	// Domain is the agent's own.
	Domain keys.Domain
	Now    tism.Time
	// CacheSize is the limit of the cache.
	CacheSize int64
	// Spare is the disk above the headroom.
	Spare int64
	// DirectorySize is the limit of the records that are held as a replica.
	DirectorySize int64
	Offer         wire.MirrorOffer
	// Crated is set if whole bodies are in a cluster's crates.
	Crated bool

	// homes has the targets that [Tx.Shared] has decoded.
	homes map[target.ID]*Target
	// source has brought the entries that are being added.
	source wire.Source

	Changes Changes
	// Released has the TISMs whose body may have lost its last holder.
	Released []tism.ID
	// Erased is set once a box or a TISM has been deleted.
	Erased bool
}

// Bring has the entries that a command adds come from a source, until end is called.
func (tx *Tx) Bring(from wire.Source) (end func()) {
	tx.source = from
	return func() { tx.source = wire.Source{} }
}

// MaxWrites ends a commit, and a step of a long job, once it has so many writes.
const MaxWrites = 10_000

// PageRows bounds the rows in one answer to the operator.
const PageRows = 200

// Everything is the range of a whole table.
var Everything kv.Range

// Damage describes records that contradict each other.
func Damage(format string, args ...any) error {
	return fmt.Errorf("the store is damaged: "+format, args...)
}

// DiskFull refuses what would eat into the headroom.
func DiskFull(domain keys.Domain) error {
	return wire.DiskFull.Errorf("the disk at %s is nearly full; its operator must make room", domain)
}
