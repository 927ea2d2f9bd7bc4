package keeper

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/store/recordbook"
	"example.org/ums/ta/store/records"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
)

// Publish says what the agent itself has to say on a topic: a value under each of some keys,
// as records that it signs. What it said on that topic before is replaced or removed, so no
// values at all withdraw it. It returns once that is on this agent's disk, writes nothing if
// nothing has changed, and leaves the rest to Run. Topics may share keys.
func (k *Keeper) Publish(topic string, values map[record.Key][]byte, ttl time.Duration) error {
	if strings.ContainsRune(topic, 0) {
		return wire.Invalid.Errorf("a topic has no zero byte")
	}
	k.publishing.Lock()
	defer k.publishing.Unlock()
	owner := recordbook.Topic(topic)
	before, err := records.Read(k.config.Store, func(b recordbook.Book) ([]recordbook.Kept, error) {
		return slices.Collect(b.Orders(owner, record.Slot{})), nil
	})
	if err != nil {
		return err
	}
	var orders []wire.RecordOrder
	fresh, serial := maps.Clone(values), k.now()
	for _, old := range before {
		r := old.Record
		serial = max(serial, r.Serial+1)
		switch value, wanted := values[r.Slot.Key]; {
		case wanted && !r.Removed && old.TTL == ttl && bytes.Equal(value, r.Value):
			delete(fresh, r.Slot.Key)
		case !wanted && !r.Removed:
			orders = append(orders, k.own(record.Content{Slot: r.Slot, Serial: serial, Removed: true}, 0))
		}
	}
	hash := keys.Sum("directory topic", []byte(topic))
	for key, value := range fresh {
		order := k.own(record.Content{Slot: record.Slot{Key: key, Form: record.Signed, Nonce: record.Nonce(hash[:])}, Value: value, Serial: serial}, ttl)
		if err := order.Check(); err != nil {
			return err
		}
		orders = append(orders, order)
	}
	if len(orders) == 0 {
		return nil
	}
	return k.enter(owner, orders...)
}

func (k *Keeper) own(content record.Content, ttl time.Duration) wire.RecordOrder {
	content.Keeper = k.Key()
	return wire.RecordOrder{Record: content.Sign(k.config.Signer), TTL: ttl, Keep: true}
}

// outbid signs one of the agent's own again, with a serial above one that the directory
// has from before its clock, or its store, was put back.
func (k *Keeper) outbid(ctx context.Context, kept recordbook.Kept) error {
	later, err := k.latest(ctx, kept.Record.Slot)
	if err != nil {
		return err
	}
	k.publishing.Lock()
	defer k.publishing.Unlock()
	same, err := records.Read(k.config.Store, func(b recordbook.Book) (bool, error) {
		now, _ := b.Order(kept.Owner, kept.Record.Slot)
		return now.Record.Hash() == kept.Record.Hash(), nil
	})
	if err != nil || !same {
		return err
	}
	content := kept.Record.Content
	content.Serial = max(content.Serial, later.Serial) + 1
	return k.enter(kept.Owner, k.own(content, kept.TTL))
}

// Topics returns those that begin with a prefix and have records that stand, or are still being removed.
func (k *Keeper) Topics(prefix string) ([]string, error) {
	return records.Read(k.config.Store, func(b recordbook.Book) ([]string, error) { return b.Topics(prefix), nil })
}
