package store

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// maxDestinations bounds the domains for which one account has posts queued.
// Each costs the courier a goroutine, look-ups and perhaps a connection.
const maxDestinations = 1000

func backlogKey(name keys.Name, home keys.Domain) kv.Key {
	return kv.Join(kv.Word(name), kv.Word(home))
}

// countBacklog notes that a posting has joined the queue, or with -1, left it.
func (tx *tx) countBacklog(p *posting, change int) {
	tx.addBacklog(backlogKey(p.sender(), p.Home), change)
}

// addBacklog changes a count of queued posts.
func (tx *tx) addBacklog(key kv.Key, change int) {
	if count, _ := backlogs.Get(tx.Tx, key); count+change > 0 {
		backlogs.Put(tx.Tx, key, count+change)
	} else {
		backlogs.Delete(tx.Tx, key)
	}
}

// mayQueue returns an error unless the account may queue for all these domains.
func (tx *tx) mayQueue(name keys.Name, homes map[keys.Domain]bool) error {
	added := 0
	for home := range homes {
		if home != tx.domain && !backlogs.Has(tx.Tx, backlogKey(name, home)) {
			added++
		}
	}
	if added > 0 && added+backlogs.Count(tx.Tx, kv.Range{Prefix: kv.Word(name)}) > maxDestinations {
		return wire.Full.Errorf("you may have posts waiting for %d domains at once; wait, or cancel some", maxDestinations)
	}
	return nil
}
