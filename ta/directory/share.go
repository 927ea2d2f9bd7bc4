package directory

import (
	"sync"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
)

const (
	// KeeperShare bounds the weight of what one keeper has under one key in one form,
	// removals included, so that a get can read what all keepers have. A record weighs
	// its value and 512 bytes. Keepers that are not members, whose keys cost nothing to
	// make, have one share between them. What a member signs itself has a share of its
	// own, so that its users cannot crowd out its listings, aliases and offers.
	KeeperShare = 512 << 10
	// mendShare is the bound for what is passed on. It is higher, because each owner
	// may have admitted different records.
	mendShare = 2 * KeeperShare
)

func weight(l record.Leased) int { return len(l.Record.Value) + 512 }

// share names what one keeper has under one key in one form.
type share struct {
	query  record.Query
	keeper keys.Public // zero for those that are not members
	own    bool        // for what the keeper has signed itself
}

func (v *view) shareOf(l record.Leased) share {
	s := share{query: record.Query{Key: l.Record.Slot.Key, Form: l.Record.Slot.Form}}
	if v.keepers[l.Lease.Keeper] {
		s.keeper, s.own = l.Lease.Keeper, l.Record.Slot.Signer == l.Lease.Keeper
	}
	return s
}

// shares counts the weight that is on its way to the storage, so that puts side by side
// cannot each take the last of the room.
type shares struct {
	mu      sync.Mutex
	pending map[share]int
}

func (s *shares) add(to share, weight int) (total int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending == nil {
		s.pending = map[share]int{}
	}
	if total = s.pending[to] + weight; total == 0 {
		delete(s.pending, to)
	} else {
		s.pending[to] = total
	}
	return total
}

var errCrowded = wire.Full.Errorf("this server's users already have %d KiB of records under that key, which is its share", KeeperShare>>10)

// reserve finds room for a record in its keeper's share. Call release once it is stored.
// There is always room to renew or remove what is there.
func (n *Node) reserve(v *view, l record.Leased, limit int) (release func(), _ error) {
	s, slot, wanted, now := v.shareOf(l), l.Record.Slot, weight(l), n.now()
	used, fits := n.shares.add(s, wanted), false
	release = func() { n.shares.add(s, -wanted) }
	err := n.config.Storage.Scan(s.query, record.Slot{}, func(held record.Leased) bool {
		switch {
		case v.shareOf(held) != s || held.KeptUntil() <= now:
		case held.Record.Slot == slot:
			fits = weight(held) >= wanted
		default:
			used += weight(held)
		}
		return !fits
	})
	if err == nil && !fits && used > limit {
		err = errCrowded
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}
