// Package records is a device's side of the directory.
//
// [Put], [Get] and [Kept] deal in records, for any use of the directory, and believe
// nothing that they have not verified. [PutValue] and the rest build on them the
// values that people put under keys of their own choosing.
package records

import (
	"context"
	"fmt"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
)

// MaxFound is the most records that one [Get] reads.
const MaxFound = 10_000

// Sign makes a record for the user's agent to keep.
func Sign(d *device.Device, content record.Content, signer keys.Signer) record.Record {
	content.Keeper = d.Self.Agent.Key
	return content.Sign(signer)
}

// Removal makes the record that empties the slot of another.
func Removal(d *device.Device, of record.Record, signer keys.Signer) record.Record {
	return Sign(d, record.Content{Slot: of.Slot, Serial: max(d.Self.Now(), of.Serial+1), Removed: true}, signer)
}

// Put returns when the record's lease ends, once a write quorum has it on disk.
func Put(ctx context.Context, d *device.Device, order wire.RecordOrder) (tism.Time, error) {
	return wire.PutRecord.Call(ctx, d.Home, order)
}

// Found is the answer to a query.
type Found struct {
	// Records are sound, match the query, and stand at Now.
	Records []record.Leased
	Now     tism.Time
}

// Get returns the records that a query finds. It warns of those that it had to leave
// out: any that the user's agent should not have shown, and all past [MaxFound].
func Get(ctx context.Context, d *device.Device, query record.Query) (found Found, _ error) {
	request, unsound := wire.RecordQuery{Query: query}, 0
	seen := map[record.Slot]bool{}
	for read := 0; ; {
		page, err := wire.GetRecords.Call(ctx, d.Home, request)
		if err != nil {
			return Found{}, err
		}
		// The agent's clock is the finer measure, but cannot bring back what expired long ago.
		found.Now = max(page.Now, d.Self.Now().Add(-target.MaxAhead))
		for _, l := range page.Records {
			if slot := l.Record.Slot; !seen[slot] && query.Matches(slot) && l.Stands(found.Now) && l.Verify() == nil {
				found.Records, seen[slot] = append(found.Records, l), true
			} else {
				unsound++
			}
		}
		if request.After = page.Next; page.Next == nil {
			break
		}
		if read += max(len(page.Records), 1); read >= MaxFound {
			d.Warn(fmt.Errorf("there are over %d records under this key, and the rest are left out", MaxFound))
			break
		}
	}
	if unsound > 0 {
		d.Warn(fmt.Errorf("ignored %d of the directory's records, as forged or, by this device's clock, expired", unsound))
	}
	return found, nil
}

// Kept returns what the user's agent renews for them under a key, or with the zero key, under all.
func Kept(ctx context.Context, d *device.Device, key record.Key) (all []wire.KeptRecord, _ error) {
	for after := (record.Slot{Key: key}); len(all) < wire.MaxKeptRecords; {
		page, err := wire.KeptRecords.Call(ctx, d.Home, after)
		if err != nil || len(page) == 0 {
			return all, err
		}
		for _, kept := range page {
			if after = kept.Record.Slot; key != (record.Key{}) && after.Key != key {
				return all, nil
			}
			if err := kept.Record.Verify(); err != nil {
				return nil, wire.Invalid.Errorf("the server keeps a false record for this account: %v", err)
			}
			all = append(all, kept)
		}
	}
	return all, nil
}

// Release has the user's agent stop renewing a record, which then expires.
func Release(ctx context.Context, d *device.Device, slot record.Slot) error {
	_, err := wire.ReleaseRecord.Call(ctx, d.Home, slot)
	return err
}
