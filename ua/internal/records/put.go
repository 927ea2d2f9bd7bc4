package records

import (
	"bytes"
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/unicode/norm"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
)

const (
	// values is the space of the keys that people choose.
	values record.Space = "value"
	// MaxKey is the longest of those, in bytes.
	MaxKey = 1024
	// DefaultTTL is the time to live of a value that is given none.
	DefaultTTL = time.Hour
)

// keyOf gives one key for a name, however its accents were typed.
func keyOf(name string) (record.Key, error) {
	switch {
	case name == "":
		return record.Key{}, wire.Invalid.Errorf("the key is empty")
	case len(name) > MaxKey:
		return record.Key{}, wire.TooLarge.Errorf("a key of %d bytes is past the directory's limit of %d", len(name), MaxKey)
	}
	return values.Key(norm.NFC.String(name)), nil
}

// remover returns the signer of plain records. It differs from key to key, so that
// nobody can tell which of them have one secret.
func remover(secret keys.Secret, key record.Key) keys.Signer {
	return secret.Derive("record remover", key[:]).Signer()
}

func chosen(secret string) keys.Secret {
	return keys.Secret(keys.Sum("record secret", []byte(norm.NFC.String(secret))))
}

// memos seals the names of keys, which the user's agent keeps only to show them to the user.
func memos(voice keys.Secret) keys.Cipher { return voice.Cipher("record memo") }

// PutOptions say how a value is put. With none, it is plain and lives for [DefaultTTL].
type PutOptions struct {
	Form record.Form
	TTL  time.Duration
	// Keep has the user's agent renew it until it is removed.
	Keep bool
	// Secret lets whoever knows it remove a plain value. With none, the user's devices can.
	Secret string
}

// PutValue adds a value to those under a key. An immutable one is given no key, and gets its hash.
func PutValue(ctx context.Context, d *device.Device, key string, data []byte, options PutOptions) (Value, error) {
	order, err := options.order(d, key, data)
	if err != nil {
		return Value{}, err
	}
	r := order.Record
	expires, err := Put(ctx, d, order)
	if err != nil {
		return Value{}, err
	}
	if r.Slot.Form == record.Immutable {
		key = r.Slot.Key.String()
	}
	value := Value{Key: key, Data: data, Form: r.Slot.Form, Expires: expires.Std(), TTL: order.TTL, Kept: options.Keep}
	if r.Author != nil {
		value.Author, value.Verified = r.Author.Address, true
	}
	return value, nil
}

func (o PutOptions) order(d *device.Device, name string, data []byte) (wire.RecordOrder, error) {
	order, form := wire.RecordOrder{TTL: cmp.Or(o.TTL, DefaultTTL), Keep: o.Keep, Shared: o.Secret != ""}, cmp.Or(o.Form, record.Plain)
	switch {
	case o.Secret != "" && form != record.Plain:
		return order, wire.Invalid.Errorf("only a plain value has a secret")
	case form == record.Immutable && name != "":
		return order, wire.Invalid.Errorf("an immutable value takes its hash as its key")
	case form == record.Immutable:
		order.Record = record.NewImmutable(data)
		return order, order.Check()
	}
	key, err := keyOf(name)
	if err != nil {
		return order, err
	}
	content := record.Content{Slot: record.Slot{Key: key, Form: form, Nonce: record.NewNonce()}, Value: data}
	if o.Keep {
		order.Memo = memos(d.Self.Voice).Seal([]byte(name), key[:])
	} else {
		content.Until = d.Self.Now().Add(order.TTL + target.MaxAhead)
	}
	signer := remover(d.Self.Voice, key)
	if form == record.Signed {
		signer, content.Author = d.Self.Speaker.Signer, &d.Self.Speaker.Certificate
	} else if o.Secret != "" {
		signer = remover(chosen(o.Secret), key)
	}
	order.Record = Sign(d, content, signer)
	return order, order.Check()
}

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
	removals, distinct := map[record.Slot]record.Record{}, map[string]bool{}
	for query, signer := range options.signers(d, key) {
		found, err := Get(ctx, d, query)
		if err != nil {
			return 0, err
		}
		doom := func(r record.Record) {
			if query.Matches(r.Slot) && (options.Value == nil || bytes.Equal(r.Value, options.Value)) {
				removals[r.Slot], distinct[string(r.Value)] = Removal(d, r, signer), true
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
	return len(distinct), group.Wait()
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

// ReleaseImmutable stops the renewing of an immutable value, and reports whether there was any.
func ReleaseImmutable(ctx context.Context, d *device.Device, hash string) (bool, error) {
	key, err := parseHash(hash)
	if err != nil {
		return false, err
	}
	slot := record.Slot{Key: key, Form: record.Immutable}
	kept, err := Kept(ctx, d, key)
	for _, k := range kept {
		if k.Record.Slot == slot {
			return true, Release(ctx, d, slot)
		}
	}
	return false, err
}
