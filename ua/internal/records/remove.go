package records

import (
	"bytes"
	"context"

	"golang.org/x/sync/errgroup"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/ua/internal/device"
)

// RemoveOptions narrow a removal. With none, it takes all that the user has put under the
// key, signed or with no secret.
type RemoveOptions struct {
	// Value, unless nil, spares all others.
	Value []byte
	// Secret takes those that were put with it instead.
	Secret string
}

// removalsAtOnce is how many of them are under way at a time.
const removalsAtOnce = 4

// RemoveValues removes values under a key for good, and returns how many different ones.
func RemoveValues(ctx context.Context, d *device.Device, name string, options RemoveOptions) (int, error) {
	key, err := keyOf(name)
	if err != nil {
		return 0, err
	}
	// One whose renewal is overdue is not found, and would come back.
	kept, err := Kept(ctx, d, key)
	if err != nil {
		return 0, err
	}
	removals, removed := map[record.Slot]record.Record{}, map[string]bool{}
	for query, signer := range options.signers(d, key) {
		found, err := Get(ctx, d, query)
		if err != nil {
			return 0, err
		}
		doom := func(r record.Record) {
			if query.Matches(r.Slot) && (options.Value == nil || bytes.Equal(r.Value, options.Value)) {
				removals[r.Slot], removed[string(r.Value)] = Removal(d, r, signer), true
			}
		}
		for _, l := range found.Records {
			doom(l.Record)
		}
		for _, k := range kept {
			doom(k.Record)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(removalsAtOnce)
	for _, removal := range removals {
		group.Go(func() error {
			_, err := Put(ctx, d, wire.RecordOrder{Record: removal})
			return err
		})
	}
	return len(removed), group.Wait()
}

// signers returns each key that can remove, by the query for its records. Those
// of the user's earlier generations are among them.
func (o RemoveOptions) signers(d *device.Device, key record.Key) map[record.Query]keys.Signer {
	all := map[record.Query]keys.Signer{}
	add := func(form record.Form, signer keys.Signer) {
		all[record.Query{Key: key, Form: form, Signer: signer.Public()}] = signer
	}
	if o.Secret != "" {
		add(record.Plain, remover(chosen(o.Secret), key))
		return all
	}
	for _, voice := range d.Self.Voices() {
		add(record.Plain, remover(voice, key))
		add(record.Signed, voice.Signer())
	}
	return all
}

// ReleaseValues has the user's agent stop renewing their values under a key, or the immutable
// one with that hash, and returns how many. It takes no secret, and they stay until they expire.
func ReleaseValues(ctx context.Context, d *device.Device, name string) (count int, _ error) {
	key, err := keyOf(name)
	if err != nil {
		return 0, err
	}
	places := []record.Key{key}
	if hash, err := parseHash(name); err == nil && hash != (record.Key{}) {
		places = append(places, hash)
	}
	for _, key := range places {
		kept, err := Kept(ctx, d, key)
		if err != nil {
			return count, err
		}
		for _, k := range kept {
			if _, isValue := nameOf(d, k.RecordOrder); !isValue {
				continue
			}
			if err := Release(ctx, d, k.Record.Slot); err != nil {
				return count, err
			}
			count++
		}
	}
	return count, nil
}
