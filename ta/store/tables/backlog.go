package tables

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// MaxDestinations bounds the domains for which one account has posts queued.
// Each costs the courier a goroutine, look-ups and perhaps a connection.
const MaxDestinations = 1000

// BacklogKey is a key of [Backlogs].
func BacklogKey(name keys.Name, home keys.Domain) kv.Key {
	return kv.Join(kv.Word(name), kv.Word(home))
}

// CountBacklog notes that a posting has joined the queue, or with -1, left it.
func (tx *Tx) CountBacklog(p *Posting, change int) {
	tx.AddBacklog(BacklogKey(p.Sender(), p.Home), change)
}

// AddBacklog changes a count of queued posts.
func (tx *Tx) AddBacklog(key kv.Key, change int) {
	if count, _ := Backlogs.Get(tx.Tx, key); count+change > 0 {
		Backlogs.Put(tx.Tx, key, count+change)
	} else {
		Backlogs.Delete(tx.Tx, key)
	}
}

// MayQueue returns an error unless the account may queue for all these domains.
func (tx *Tx) MayQueue(name keys.Name, homes map[keys.Domain]bool) error {
	added := 0
	for home := range homes {
		if home != tx.Domain && !Backlogs.Has(tx.Tx, BacklogKey(name, home)) {
			added++
		}
	}
	if added > 0 && added+Backlogs.Count(tx.Tx, kv.Range{Prefix: kv.Word(name)}) > MaxDestinations {
		return wire.Full.Errorf("you may have posts waiting for %d domains at once; wait, or cancel some", MaxDestinations)
	}
	return nil
}
