package sim

import (
	"encoding/binary"
	"slices"

	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
)

// model is all that was put, and how much of it was confirmed.
type model struct {
	keys []*key
	// recent has the keys that gets and changes draw from, and hot the much-read ones.
	recent, hot []*key
	// fresh has the keys of the latest puts.
	fresh []*key
}

func (m *model) touch(k *key, keep int) {
	m.fresh = append(m.fresh[max(0, len(m.fresh)-keep):], k)
}

type key struct {
	query record.Query
	slots []*slot
}

// slot has each record that was ever put in it, the greatest last.
type slot struct {
	versions []version
	// confirmed is how many versions there are up to the greatest that was confirmed.
	confirmed int
}

type version struct {
	serial, from, expires tism.Time
	removed               bool
	keeper                *host
	// id stands for the lease's signature, and contentID for the record's.
	id, contentID uint64
}

// leased builds the record of a version. A slot's number is its nonce.
func (k *key) leased(number int, v version) (l record.Leased) {
	l.Record.Slot = record.Slot{Key: k.query.Key, Form: k.query.Form, Nonce: record.Nonce{byte(number)}}
	l.Record.Serial, l.Record.Removed = v.serial, v.removed
	l.Lease = record.Lease{Keeper: v.keeper.Key, From: v.from, Expires: v.expires}
	binary.BigEndian.PutUint64(l.Record.Signature[:], v.contentID)
	binary.BigEndian.PutUint64(l.Lease.Signature[:], v.id)
	return l
}

// promised returns, for each slot, how much is confirmed. A get that begins now must show that.
func (k *key) promised() []int {
	confirmed := make([]int, len(k.slots))
	for i, s := range k.slots {
		confirmed[i] = s.confirmed
	}
	return confirmed
}

// judge counts the faults of a get that began and ended at these times, by its own clock.
// A version that was put and not confirmed may show or not.
func (k *key) judge(got []record.Leased, promised []int, began, ended tism.Time, faults *Faults) {
	shown := make([]bool, len(k.slots))
	for _, l := range got {
		number := int(l.Record.Slot.Nonce[0])
		shown[number] = true
		versions := k.slots[number].versions
		at := len(versions) - 1
		for versions[at].id != binary.BigEndian.Uint64(l.Lease.Signature[:]) {
			at--
		}
		switch {
		case versions[at].expires <= began:
			faults.Expired++
		case versions[at].removed:
			faults.Returned++
		case number >= len(promised) || at >= promised[number]-1:
		case versions[promised[number]-1].removed:
			faults.Returned++
		default:
			faults.Stale++
		}
	}
	for number, confirmed := range promised {
		// An owner whose clock is ahead may have forgotten what has nearly expired.
		gone := func(v version) bool { return v.removed || v.expires <= ended.Add(2*maxSkew) }
		if confirmed > 0 && !shown[number] && !slices.ContainsFunc(k.slots[number].versions[confirmed-1:], gone) {
			faults.Lost++
		}
	}
}
