package recordbook

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/check"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/directory/ring"
	"example.org/ums/ta/fair"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
)

const week = record.MaxTTL

// desk is a book in one transaction, with a clock of its own. Its records are not signed,
// which a book never looks at.
type desk struct {
	*testing.T
	Book
	quotas quotas
	made   int
}

type quotas map[keys.Name]int64

func (q quotas) Charge(account keys.Name, amount int64) { q[account] += amount }

func (q quotas) Afford(account keys.Name, cost int64) error {
	if account == "poor" && q[account]+cost > 2*overhead {
		return wire.Full
	}
	return nil
}

func atDesk(t *testing.T, size int64, test func(*desk)) {
	db := check.Must(bbolt.Open(filepath.Join(t.TempDir(), "db"), 0o600, nil))(t)
	defer db.Close()
	bolt := check.Must(db.Begin(true))(t)
	defer func() { check.OK(t, bolt.Rollback()) }()
	check.OK(t, kv.Run(bolt, nil, func(tx *kv.Tx) error {
		d := &desk{T: t, quotas: quotas{}}
		d.Book = Book{Tx: tx, Lists: kv.NewLists(tx), Now: 1_800_000_000_000_000, Size: size, Ledger: d.quotas}
		test(d)
		check.Equal(t, "the faults", fmt.Sprint(d.faults()), "[]")
		return nil
	}))
}

func (d *desk) faults() (faults []string) {
	d.Lists.Flush()
	trusting := proofs{func(record.Leased) error { return nil }, func(record.Record) error { return nil }}
	charged := d.audit(trusting, func(format string, args ...any) { faults = append(faults, fmt.Sprintf(format, args...)) })
	for account, used := range d.quotas {
		check.Equal(d, "what "+string(account)+" is charged", used, charged[account])
	}
	return faults
}

func (d *desk) lease(r record.Record, ttl time.Duration) record.Leased {
	d.made++
	l := record.Leased{Record: r, Lease: record.Lease{From: d.Now, Expires: d.Now.Add(ttl)}}
	copy(l.Lease.Signature[:], fmt.Sprint(d.made))
	return l
}

func (d *desk) fresh(size int, ttl time.Duration) record.Leased {
	slot := record.Slot{Key: record.Space("test").Key(fmt.Sprint(d.made)), Form: record.Plain}
	return d.lease(record.Record{Content: record.Content{Slot: slot, Value: make([]byte, size)}}, ttl)
}

func (d *desk) removal(of record.Leased) record.Leased {
	return d.lease(record.Record{Content: record.Content{Slot: of.Record.Slot, Serial: d.Now, Removed: true}}, time.Second)
}

func (d *desk) pass(span time.Duration) {
	d.Now = d.Now.Add(span)
	for _, id := range d.Ended(d.Now, 0) {
		d.Drop(id)
	}
	d.ExpireClaims(0)
}

// taken reports whether a put got in. It may only have had to wait otherwise.
func (d *desk) taken(err error) bool {
	if d.Helper(); err != nil && !errors.As(err, new(Wait)) {
		d.Fatal(err)
	}
	return err == nil
}

// flood puts until one has to wait, and returns how many got in.
func (d *desk) flood(put func() error) (count int) {
	for ; d.taken(put()); count++ {
		if count > 5000 {
			d.Fatal("nothing bounds a flood")
		}
	}
	return count
}

func TestAnIdleDirectoryTakesABurstAtTheLongestLife(t *testing.T) {
	atDesk(t, 2<<30, func(d *desk) {
		for range 300 {
			l := d.fresh(record.MaxValue, week)
			check.OK(t, errors.Join(d.Claim("alice", l), d.Admit("a.example", l)))
		}
		check.Equal(t, "records", d.Totals().Records, 300)
		d.pass(week + time.Hour)
		check.Equal(t, "what is left", d.Totals(), wire.DirectoryStatus{Size: d.Size})
	})
}

func TestTheLeastSizeTakesTheLargestOfEachKind(t *testing.T) {
	atDesk(t, MinSize, func(d *desk) {
		l := d.fresh(record.MaxValue, week)
		check.OK(t, errors.Join(d.Claim("alice", l), d.Admit("a.example", l), d.Merge("a.example", d.fresh(record.MaxValue, week))))
		check.OK(t, errors.Join(d.Claim("alice", d.removal(l)), d.Admit("a.example", d.removal(l))))
	})
}

// A modest client asks for a fifth of the reserved rate, two greedy ones for all they can get.
func TestAFloodDoesNotStarveTheModestAndTheGreedyShareAlike(t *testing.T) {
	for name, put := range map[string]func(*desk, string, record.Leased) error{
		"members at a replica": func(d *desk, client string, l record.Leased) error { return d.Admit(fair.Client(client), l) },
		"accounts at a keeper": func(d *desk, client string, l record.Leased) error { return d.Claim(keys.Name(client), l) },
	} {
		t.Run(name, func(t *testing.T) {
			atDesk(t, 2*MinSize, func(d *desk) {
				greedy := func(client string, size int) int {
					return size * d.flood(func() error { return put(d, client, d.fresh(size-overhead, week)) })
				}
				greedy("first", 2048)
				const step = 5 * time.Minute
				var first, second, served int
				var waited, longest time.Duration
				for elapsed := step; elapsed < week-step; elapsed += step {
					d.pass(step)
					first, second = first+greedy("first", 2048), second+greedy("second", 1280)
					if served > int(elapsed/(8*time.Hour)) {
						continue
					}
					if waited += step; d.taken(put(d, "modest", d.fresh(100, week))) {
						served, longest, waited = served+1, max(longest, waited), 0
					}
				}
				t.Logf("the greedy got %d and %d bytes; the modest waited %v at most", first, second, longest)
				check.Equal(t, "puts of the modest", served, 21)
				// Its 1,280 bytes come at the reserved rate in up to 76 minutes, and one other put may go first.
				check.Equal(t, "its wait is bounded", longest < 3*time.Hour, true)
				check.Equal(t, "the greedy get the same", first > 0 && max(first-second, second-first) <= first/8, true)
			})
		})
	}
}

func TestAFloodOfOneKindHoldsUpNoOther(t *testing.T) {
	atDesk(t, MinSize, func(d *desk) {
		victim := d.fresh(10, week)
		check.OK(t, errors.Join(d.Claim("alice", victim), d.Admit("a.example", victim)))
		for _, ttl := range []time.Duration{week, time.Hour, time.Second} {
			d.flood(func() error { return d.Admit("a.example", d.fresh(1000, ttl)) })
			d.flood(func() error { return d.Claim("alice", d.fresh(1000, ttl)) })
		}
		check.OK(t, errors.Join(d.Claim("alice", d.removal(victim)), d.Admit("a.example", d.removal(victim))))

		handed := d.flood(func() error { return d.Merge("a.example", d.fresh(1000, week)) })
		check.Equal(t, "what one keeper can have passed on", int64(handed), d.limits(repairs).Capacity/2/2048)
		check.OK(t, d.Merge("b.example", d.fresh(1000, week)))
		d.flood(func() error { return d.Admit("a.example", d.removal(d.fresh(0, week))) })
		check.Equal(t, "it all fits", d.Totals().Used <= d.Size, true)
	})
}

func TestRoomThatNobodyComesForIsTakenBack(t *testing.T) {
	atDesk(t, MinSize, func(d *desk) {
		d.flood(func() error { return d.Admit("a.example", d.fresh(0, week)) })
		before := d.Totals().Used
		for range 2 {
			d.pass(12 * time.Hour)
			l := d.fresh(0, time.Second)
			check.OK(t, d.Admit("b.example", l))
			d.Drop(ring.ID(l))
		}
		check.Equal(t, "what is promised", d.Totals().Used, before)
	})
}

func TestALeaseFromTheFutureIsRefused(t *testing.T) {
	atDesk(t, MinSize, func(d *desk) {
		l := d.fresh(0, week)
		l.Lease.From, l.Lease.Expires = l.Lease.From.Add(week), l.Lease.Expires.Add(week)
		check.Is(t, "a week ahead", d.Admit("a.example", l), wire.Early)
	})
}

func TestAnAccountHasOnlyItsShareOfAKey(t *testing.T) {
	atDesk(t, 2<<30, func(d *desk) {
		first := d.fresh(record.MaxValue-512, time.Hour)
		another := func(n byte) record.Leased {
			r := first.Record
			r.Slot.Nonce[0] = n
			return d.lease(r, time.Hour)
		}
		for n := range byte(wire.AccountShare / record.MaxValue) {
			check.OK(t, d.Claim("alice", another(n)))
		}
		check.Is(t, "one more", d.Claim("alice", another(99)), wire.TooLarge)
		check.Is(t, "the removal of nothing", d.Claim("alice", d.removal(another(99))), wire.TooLarge)
		decoy := another(2).Record
		decoy.Value = nil
		check.OK(t, d.Claim("alice", d.lease(decoy, time.Second)))
		check.Is(t, "after a put that replaces nothing", d.Claim("alice", d.removal(another(99))), wire.TooLarge)
		check.Is(t, "a renewal", d.Claim("alice", another(1)), nil)
		check.Is(t, "another account's", d.Claim("bob", another(99)), nil)
		check.OK(t, errors.Join(d.Claim("alice", d.removal(another(0))), d.Claim("alice", d.removal(another(1)))))
		check.Is(t, "one more after removals", d.Claim("alice", another(99)), nil)
		d.pass(2 * time.Hour)
		check.Is(t, "one more after expiry", d.Claim("alice", another(98)), nil)
	})
}

func (d *desk) order(owner Owner, l record.Leased) Kept {
	return Kept{KeptRecord: wire.KeptRecord{RecordOrder: wire.RecordOrder{Record: l.Record, TTL: time.Hour}}, Owner: owner, Due: d.Now}
}

func TestOrdersAreBoundedAndCharged(t *testing.T) {
	atDesk(t, MinSize, func(d *desk) {
		var last Kept
		for range wire.MaxKeptRecords {
			last = d.order("alice", d.fresh(1, week))
			check.OK(t, d.Keep(last))
		}
		check.Is(t, "one more", d.Keep(d.order("alice", d.fresh(1, week))), wire.TooLarge)
		last.Record.Slot.Nonce[0]++
		check.Is(t, "the same value again", d.Keep(last), nil)
		check.Equal(t, "orders", d.Totals().Kept, wire.MaxKeptRecords)
		check.Is(t, "past a quota", d.Keep(d.order("poor", d.fresh(2000, week))), wire.Full)
		d.Release("alice", last.Record.Slot)
	})
}

func TestATryAtAnOrderThatWasReplacedSettlesNothing(t *testing.T) {
	atDesk(t, MinSize, func(d *desk) {
		old := d.order(Topic("news"), d.fresh(1, week))
		later := old
		old.Record.Serial, later.Record.Serial = 1, 2
		check.OK(t, errors.Join(d.Keep(old), d.Keep(later)))
		check.Is(t, "the earlier again", d.Keep(old), wire.Exists)
		old.Due = 0
		d.Settle(old)
		check.Equal(t, "orders that are due", len(d.DueOrders(0)), 1)
		later.Due = d.Now + 1
		d.Settle(later)
		check.Equal(t, "orders that are due", len(d.DueOrders(0)), 0)
		check.Same(t, "topics", d.Topics("ne"), []string{"news"})
	})
}

func TestTheAuditFindsEachKindOfDamage(t *testing.T) {
	atDesk(t, MinSize, func(d *desk) {
		l := d.fresh(1, week)
		id, k := ring.ID(l), d.order(Topic("news"), l)
		check.OK(t, errors.Join(d.Claim("alice", l), d.Merge("a.example", l), d.Keep(k)))
		list := listName(ring.ArcOf(l.Record.Slot.Key))
		d.Lists.Remove(list, id)
		check.Equal(t, "a short list is found", len(d.faults()) > 0, true)
		d.Lists.Add(list, id)
		for name, found := range map[string]bool{
			"records": lose(d, records), "slots": lose(d, slots), "pools": lose(d, pools), "claims": lose(d, claims),
			"costs": lose(d, repaired), "ends": lose(d, claimEnds), "orders": lose(d, orders), "renewals": lose(d, renewals),
		} {
			check.Equal(t, "a loss of "+name+" is found", found, true)
		}
		var faults []string
		d.Audit(func(format string, _ ...any) { faults = append(faults, format) })
		check.Equal(t, "faults for an unsigned record and order", len(slices.Compact(faults)), 2)
	})
}

// lose reports whether the audit misses a table's first row, which it then puts back.
func lose[V any](d *desk, table kv.Table[V]) bool {
	key := kv.Join(table.Keys(d.Tx, kv.Range{Limit: 1})[0])
	value, _ := table.Get(d.Tx, key)
	table.Delete(d.Tx, key)
	defer table.Put(d.Tx, key, value)
	return len(d.faults()) > 0
}
