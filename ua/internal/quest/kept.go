package quest

import (
	"encoding/binary"
	"slices"
	"strings"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/device"
)

// MaxKept is how many answers with files a device keeps: the latest.
const MaxKept = 20_000

// Kept is an answer whose file can be asked for, also by a later process.
type Kept struct {
	ID   ID
	File File
	// Channel and Trail lead to the source, for as long as it keeps offering.
	Channel Channel
	Trail   wire.Trail
}

// The tables of kept answers, in the sealed cache.
const (
	keptFiles kv.Table[keptFile] = "answers"        // by the text of their ID
	keptOrder kv.Table[ID]       = "answer order"   // by a serial number
	keptWays  kv.Table[keptWay]  = "answer sources" // by handle
)

type keptFile struct {
	ID     ID            `cbor:"1,keyasint"`
	File   File          `cbor:"2,keyasint"`
	Source Handle        `cbor:"3,keyasint"`
	Query  wire.FlightID `cbor:"4,keyasint"`
}

type keptWay struct {
	Channel Channel    `cbor:"1,keyasint"`
	Trail   wire.Trail `cbor:"2,keyasint"`
	Files   int        `cbor:"3,keyasint"` // how many answers need it
}

func (id ID) key() kv.Key { return kv.Key(id.String()) }

// keep records the answers of one reply that have files, and the newest way to
// their source.
func keep(tx *kv.Tx, query wire.FlightID, channel Channel, trail wire.Trail, answers []Answer) {
	var serial uint64
	for key := range keptOrder.ScanKeys(tx, kv.Range{Backward: true, Limit: 1}) {
		serial = binary.BigEndian.Uint64(key)
	}
	way, _ := keptWays.Get(tx, channel.Handle[:])
	way.Channel, way.Trail = channel, trail
	for _, a := range answers {
		if a.File != nil && !keptFiles.Has(tx, a.ID.key()) {
			serial++
			way.Files++
			keptFiles.Put(tx, a.ID.key(), keptFile{a.ID, *a.File, channel.Handle, query})
			keptOrder.Put(tx, binary.BigEndian.AppendUint64(nil, serial), a.ID)
		}
	}
	if way.Files > 0 {
		keptWays.Put(tx, channel.Handle[:], way)
	}
	for forgetOldest(tx, serial) {
	}
}

// forgetOldest drops one answer, and reports true, if there are too many.
func forgetOldest(tx *kv.Tx, newest uint64) bool {
	oldest := keptOrder.Keys(tx, kv.Range{Limit: 1})
	if len(oldest) == 0 || newest-binary.BigEndian.Uint64(oldest[0]) < MaxKept {
		return false
	}
	id, _ := keptOrder.Get(tx, oldest[0])
	file, _ := keptFiles.Get(tx, id.key())
	keptOrder.Delete(tx, oldest[0])
	keptFiles.Delete(tx, id.key())
	way, _ := keptWays.Get(tx, file.Source[:])
	if way.Files--; way.Files > 0 {
		keptWays.Put(tx, file.Source[:], way)
	} else {
		keptWays.Delete(tx, file.Source[:])
	}
	return tx.Err() == nil
}

// Replicas returns the kept answer whose ID starts with prefix, and after it one
// for each other source of the same content, newest first, up to most in all. All
// answer the same query: a source that was called on the channels of two would know
// that one person had asked both.
func Replicas(d *device.Device, prefix string, most int) ([]Kept, error) {
	return device.View(d, func(s device.Tx) ([]Kept, error) { return replicas(s.DB, prefix, most) })
}

func replicas(tx *kv.Tx, prefix string, most int) ([]Kept, error) {
	named := keptFiles.Values(tx, kv.Range{Prefix: kv.Key(strings.ToLower(prefix)), Limit: 2})
	switch {
	case len(named) == 0 || prefix == "":
		return nil, wire.NotFound.Errorf("no answer with a file has the id %.40q on this device; `ums ask` shows the ids, and marks the answers that have files", prefix)
	case len(named) > 1:
		return nil, wire.Invalid.Errorf("the ids of several answers start with %.40q; give more of it", prefix)
	}
	want, query := named[0].File, named[0].Query
	for _, id := range keptOrder.Scan(tx, kv.Range{Backward: true}) {
		if len(named) >= most {
			break
		}
		other, _ := keptFiles.Get(tx, id.key())
		if other.Query == query && other.File.SHA256 == want.SHA256 && other.File.Size == want.Size &&
			!slices.ContainsFunc(named, func(f keptFile) bool { return f.Source == other.Source }) {
			named = append(named, other)
		}
	}
	var all []Kept
	for _, f := range named {
		way, _ := keptWays.Get(tx, f.Source[:])
		all = append(all, Kept{f.ID, f.File, way.Channel, way.Trail})
	}
	return all, nil
}
