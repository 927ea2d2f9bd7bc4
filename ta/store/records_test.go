package store_test

import (
	"math"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/recordbook"
	"example.org/ums/ta/store/records"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
)

var recordKeeper = keys.Secret{1}.Signer()

func newRecordRig(t *testing.T) *rig {
	return newRig(t, func(c *store.Config) { c.Directory = recordbook.MinSize })
}

func (r *rig) leased(content record.Content) record.Leased {
	content.Slot.Form, content.Slot.Nonce, content.Keeper = record.Signed, record.NewNonce(), recordKeeper.Public()
	return content.Sign(recordKeeper).Lease(recordKeeper, r.now(), record.MaxTTL)
}

func (r *rig) largeRecord() record.Leased {
	return r.leased(record.Content{Value: make([]byte, record.MaxValue)})
}

func (r *rig) recordTotals() wire.DirectoryStatus {
	return check.Sure(records.Read(r.Store, func(b recordbook.Book) (wire.DirectoryStatus, error) { return b.Totals(), nil }))
}

func TestOnlyRemovalsOfRecordsUseTheHeadroom(t *testing.T) {
	r := newRecordRig(t)
	r.reopen(func(c *store.Config) { c.Headroom = math.MaxInt64 / 2 })
	value, removal := r.largeRecord(), func() record.Leased { return r.leased(record.Content{Serial: 1, Removed: true}) }
	refused(r, wire.DiskFull, records.ClaimRecord{Account: "alice", Leased: value})
	refused(r, wire.DiskFull, records.AdmitRecord{Client: "b.example", Leased: value})
	do(r, records.ClaimRecord{Account: "alice", Leased: removal()})
	do(r, records.AdmitRecord{Client: "b.example", Leased: removal()})
	refused(r, wire.DiskFull, records.MergeRecords{{Client: "b.example", Leased: value}, {Client: "b.example", Leased: removal()}})
	check.Equal(t, "records, with the part of a merge that fitted", r.recordTotals().Records, 2)
}

func TestARefusedRecordKeepsItsTurnThroughARestart(t *testing.T) {
	r := newRecordRig(t)
	for range 16 {
		do(r, records.AdmitRecord{Client: "greedy.example", Leased: r.largeRecord()})
	}
	refused(r, wire.Full, records.AdmitRecord{Client: "greedy.example", Leased: r.largeRecord()})
	refused(r, wire.Full, records.AdmitRecord{Client: "modest.example", Leased: r.largeRecord()})
	r.reopen(func(*store.Config) {})
	r.pass(12 * time.Hour) // That makes room for one.
	refused(r, wire.Full, records.AdmitRecord{Client: "greedy.example", Leased: r.largeRecord()})
	do(r, records.AdmitRecord{Client: "modest.example", Leased: r.largeRecord()})
}

func TestOrdersAreKeptAllOrNone(t *testing.T) {
	r := newRecordRig(t)
	order := func(l record.Leased) recordbook.Kept {
		return recordbook.Kept{KeptRecord: wire.KeptRecord{RecordOrder: wire.RecordOrder{Record: l.Record}}, Owner: recordbook.Topic("news"), Due: r.now()}
	}
	later := order(r.leased(record.Content{Serial: 2}))
	earlier := later
	earlier.Record.Serial = 1
	do(r, records.KeepRecords{later})
	refused(r, wire.Exists, records.KeepRecords{order(r.largeRecord()), earlier})
	check.Equal(t, "orders", r.recordTotals().Kept, 1)
}
