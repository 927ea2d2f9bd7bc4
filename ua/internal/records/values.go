package records

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/people"
)

// Value is something that a person has put in the directory.
type Value struct {
	Key  string
	Data []byte
	Form record.Form
	// Author is who a signed value says that it is by, and Verified whether their
	// key is the one that the user has pinned or their server vouches for.
	Author   keys.Address
	Verified bool
	// Expires is the end of its lease, and TTL how far off that was.
	Expires time.Time
	TTL     time.Duration
	// Kept is set if the user's agent is known to renew it.
	Kept bool
}

// GetOptions narrow a search. With none, it finds signed and plain values or, for the
// hash of an immutable one, that.
type GetOptions struct {
	Form record.Form
	// SignedBy finds only what is verified as this person's, however much else there is.
	SignedBy keys.Address
}

func parseHash(text string) (record.Key, error) {
	key, err := record.ParseKey(strings.ToLower(strings.TrimSpace(text)))
	if err != nil {
		return key, wire.Invalid.Errorf("%.60q is not the key of an immutable value, which has %d letters and digits", text, len(key.String()))
	}
	return key, nil
}

// GetValues returns those under a key, the signed ones first, and equal ones once.
func GetValues(ctx context.Context, d *device.Device, name string, options GetOptions) (all []Value, _ error) {
	if hash, err := parseHash(name); options.Form == record.Immutable || err == nil && options == (GetOptions{}) {
		if err == nil {
			all, err = find(ctx, d, name, record.Query{Key: hash, Form: record.Immutable})
		}
		if err != nil || len(all) > 0 || options.Form == record.Immutable {
			return all, err
		}
	}
	key, err := keyOf(name)
	if err != nil {
		return nil, err
	}
	if options.SignedBy != "" {
		return signedBy(ctx, d, name, key, options.SignedBy)
	}
	for _, form := range []record.Form{record.Signed, record.Plain} {
		if cmp.Or(options.Form, form) == form {
			some, err := find(ctx, d, name, record.Query{Key: key, Form: form})
			if errors.Is(err, wire.TooLarge) && len(all) > 0 {
				d.Warn(fmt.Errorf("the plain values are left out: %w", err))
			} else if err != nil {
				return nil, err
			}
			all = append(all, some...)
		}
	}
	return all, nil
}

// signedBy asks for the records of the key on a person's card, whatever address they had
// when they signed. While their server is down it judges all signed records instead.
func signedBy(ctx context.Context, d *device.Device, name string, key record.Key, author keys.Address) (all []Value, _ error) {
	query := record.Query{Key: key, Form: record.Signed}
	card, err := d.FetchCard(ctx, author)
	if unreachable := err; errors.Is(unreachable, wire.Unavailable) {
		all, err = find(ctx, d, name, query)
		if all = slices.DeleteFunc(all, func(v Value) bool { return v.Author != author || !v.Verified }); err == nil && len(all) == 0 {
			err = fmt.Errorf("found nothing that is surely by %s, whose key cannot be asked for: %w", author, unreachable)
		}
		return all, err
	}
	if err == nil {
		err = d.Update(func(tx device.Tx) error { return tx.TakeCard(card) })
	}
	if err != nil {
		return nil, err
	}
	query.Signer = card.Identity.Signing
	found, err := Get(ctx, d, query)
	for _, l := range found.Records {
		value := leased(name, l.Record, l.Lease.Expires, found.Now)
		value.Author, value.Verified = author, true
		all = append(all, value)
	}
	return distinct(all), err
}

// find leaves out signed values whose author is forged, blocked or not named.
func find(ctx context.Context, d *device.Device, name string, query record.Query) (all []Value, _ error) {
	found, err := Get(ctx, d, query)
	if err != nil {
		return nil, err
	}
	trust, err := judge(ctx, d, found.Records)
	if err != nil {
		return nil, err
	}
	for _, l := range found.Records {
		value := leased(name, l.Record, l.Lease.Expires, found.Now)
		if author := l.Record.Author; author != nil && trust[*author] != "" {
			value.Verified = trust[*author] == people.Verified
		} else if query.Form == record.Signed {
			continue
		}
		all = append(all, value)
	}
	return distinct(all), nil
}

// distinct sorts values, and of equal ones leaves that which lasts longest.
func distinct(all []Value) []Value {
	slices.SortFunc(all, func(a, b Value) int { return cmp.Or(a.compare(b), b.Expires.Compare(a.Expires)) })
	return slices.CompactFunc(all, func(a, b Value) bool { return a.compare(b) == 0 })
}

func judge(ctx context.Context, d *device.Device, found []record.Leased) (map[keys.Certificate]people.Trust, error) {
	var authors []keys.Certificate
	for _, l := range found {
		if l.Record.Author != nil {
			authors = append(authors, *l.Record.Author)
		}
	}
	if len(authors) == 0 {
		return nil, nil
	}
	return d.Judge(ctx, authors)
}

func leased(name string, r record.Record, expires, now tism.Time) Value {
	value := Value{Key: name, Data: r.Value, Form: r.Slot.Form, Expires: expires.Std(), TTL: max(expires.Sub(now), 0)}
	if r.Author != nil {
		value.Author = r.Author.Address
	}
	return value
}

// compare puts the verified first, and is zero for two that differ only in their leases.
func (v Value) compare(other Value) int {
	switch {
	case v.Verified && !other.Verified:
		return -1
	case other.Verified && !v.Verified:
		return 1
	}
	return cmp.Or(cmp.Compare(v.Key, other.Key), cmp.Compare(v.Author, other.Author), bytes.Compare(v.Data, other.Data))
}

// KeptValues returns those that the user's agent renews, by key. One with no TTL left has lapsed.
func KeptValues(ctx context.Context, d *device.Device) (all []Value, _ error) {
	kept, err := Kept(ctx, d, record.Key{})
	for _, k := range kept {
		if name, ok := nameOf(d, k.RecordOrder); ok {
			value := leased(name, k.Record, k.Expires, d.Self.Now())
			value.Kept, value.Verified = true, k.Record.Slot.Signer == d.Self.Speaker.Public()
			all = append(all, value)
		}
	}
	slices.SortFunc(all, func(a, b Value) int { return cmp.Or(cmp.Compare(a.Key, b.Key), a.compare(b)) })
	return all, err
}

// nameOf returns the key as it was given, unless the record has another use than as a value.
func nameOf(d *device.Device, order wire.RecordOrder) (string, bool) {
	slot := order.Record.Slot
	for _, voice := range d.Self.Voices() {
		if name, err := memos(voice).Open(order.Memo, slot.Key[:]); err == nil {
			return string(name), true
		}
	}
	return slot.Key.String(), slot.Form == record.Immutable
}
