package ring

import (
	"encoding/binary"

	"example.org/ums/contentlist"
	"example.org/ums/keys"
	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
)

// ID names a verified record on one lease in the content list of its arc. It begins
// with the time at which the record may be forgotten, so IDs sort by that.
func ID(l record.Leased) (id contentlist.ID) {
	// The signature covers the record and the lease, and hashing it spares encoding them.
	hash := keys.Sum("directory entry", l.Lease.Keeper[:], l.Lease.Signature[:])
	binary.BigEndian.PutUint64(id[:], uint64(l.KeptUntil()))
	copy(id[8:], hash[:])
	return id
}

// KeptUntil returns the time with which an ID begins.
func KeptUntil(id contentlist.ID) tism.Time { return tism.Time(binary.BigEndian.Uint64(id[:])) }
