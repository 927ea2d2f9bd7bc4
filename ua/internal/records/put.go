package records

import (
	"cmp"
	"context"
	"time"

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
