package bulletinbook

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/check"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

var start = tism.At(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))

// inBook runs a test in one transaction, and audits the result.
func inBook(t *testing.T, test func(Book)) {
	db := check.Must(bbolt.Open(filepath.Join(t.TempDir(), "db"), 0o600, nil))(t)
	defer db.Close()
	bolt := check.Must(db.Begin(true))(t)
	defer func() { check.OK(t, bolt.Rollback()) }()
	check.OK(t, kv.Run(bolt, nil, func(tx *kv.Tx) error {
		b := Book{Tx: tx, Now: start, Room: 1 << 20}
		test(b)
		b.Audit(nil, t.Errorf)
		return nil
	}))
}

// fresh returns new records, and the withdrawal of the first.
func fresh(count int, at tism.Time) (records []Record, first Record) {
	for range count {
		first = Withdrawing(wire.Withdrawal{Secret: keys.NewSecret(), Time: at})
		records = slices.Insert(records, 0, Record{ID: first.ID, Time: at, Sealed: make([]byte, 512)})
	}
	return records, first
}

func (b Book) countFrom(source keys.Domain) (count int) {
	for page := (Page{More: true}); page.More; {
		page = b.Page(page.Next)
		for _, r := range page.Records {
			if r.Source == source && r.Withdrawal == nil {
				count++
			}
		}
	}
	return count
}

func TestAFloodCostsOnlyItsOwnSide(t *testing.T) {
	inBook(t, func(b Book) {
		quiet, _ := fresh(24, start)
		flood, _ := fresh(1500, start)
		b.Take("quiet.example", quiet, 1)
		before := b.End()
		b.Take("loud.example", flood, 1)
		check.Equal(t, "the quiet one's", b.countFrom("quiet.example"), 24)
		check.Equal(t, "the loud one's", b.countFrom("loud.example"), 1000)
		check.Equal(t, "a slow reader is told", b.Page(before).Missed, true)
		check.Equal(t, "a quick one is told", b.Page(b.End()).Missed, false)
	})
}

func TestAWithdrawalWinsInEitherOrder(t *testing.T) {
	inBook(t, func(b Book) {
		for _, early := range []bool{false, true} {
			records, withdrawal := fresh(1, start)
			if records = append(records, withdrawal); early {
				slices.Reverse(records)
			}
			check.Equal(t, "news", b.Take("b.example", records, 1), true)
			check.Equal(t, "news the second time", b.Take("c.example", records, 1), false)
			check.Equal(t, "announcements", b.countFrom("b.example"), 0)
		}
	})
}

func TestWhatHasExpiredCannotComeAgain(t *testing.T) {
	inBook(t, func(b Book) {
		records, _ := fresh(3, start.Add(skew))
		ahead, _ := fresh(1, start.Add(skew+time.Second))
		b.Take("b.example", append(records, ahead...), 1)
		check.Equal(t, "taken", b.countFrom("b.example"), 3)
		check.Equal(t, "after a cursor from the future", len(b.Page(b.End()+1).Records), 3)
		b.Now = start.Add(wire.AnnouncementLife)
		check.Equal(t, "expired early", b.Expire(10), 0)
		b.Now = b.Now.Add(skew + time.Second)
		check.Equal(t, "expired", b.Expire(10), 3)
		check.Equal(t, "news", b.Take("c.example", records, 1), false)
	})
}
