package contentlist

import (
	"math/rand/v2"
	"path/filepath"
	"testing"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/check"
)

const million = 1_000_000

// row is a kind of difference, with what negentropy's reference takes for it
// among a million IDs (for the last, in frames of 64 KiB).
type row struct {
	name         string
	pick         func(*rand.Rand, []ID) []ID
	trips, bytes int
}

var rows = []row{
	{"none", scattered(0), 1, 338},
	{"newest 100", func(_ *rand.Rand, ids []ID) []ID { return ids[len(ids)-100:] }, 3, 4917},
	{"1 scattered", scattered(1), 3, 2355},
	{"100 scattered", scattered(100), 3, 162_939},
	{"1000 scattered", scattered(1000), 17, 1_352_303},
}

func scattered(count int) func(*rand.Rand, []ID) []ID {
	return func(random *rand.Rand, ids []ID) []ID {
		picked := set{}
		for len(picked) < count {
			picked[ids[random.IntN(len(ids))]] = true
		}
		return picked.sorted()
	}
}

// BenchmarkReconcile reports the worst of each cost over five draws of the
// difference, each lacking first on one side and then on the other. It fails
// above one and a half times negentropy's bytes, or one more round trip.
// An operation is one reconciliation in which the initiator lacks the IDs.
func BenchmarkReconcile(b *testing.B) {
	for _, s := range []shape{steady, bursts, equalTimes} {
		ids := s.draw(seeded(1), million)
		all, lacking := stored(b, ids), stored(b, ids)
		for _, r := range rows {
			b.Run(s.name+"/"+r.name, func(b *testing.B) {
				var worst cost
				var lost []ID
				for seed := range uint64(5) {
					change(b, lacking, lost, nil)
					lost = r.pick(seeded(seed), ids)
					change(b, lacking, nil, lost)
					pulled, pull := measure(b, lacking, all, 0)
					wantDifference(b, pulled, lost, nil)
					pushed, push := measure(b, all, lacking, 0)
					wantDifference(b, pushed, nil, lost)
					worst = worst.max(pull).max(push)
				}
				for b.Loop() {
					measure(b, lacking, all, 0)
				}
				change(b, lacking, lost, nil)

				b.ReportMetric(float64(worst.trips), "trips")
				b.ReportMetric(float64(worst.bytes), "wire-bytes")
				b.ReportMetric(float64(worst.reads), "nodes-read")
				b.ReportMetric(float64(len(all)), "nodes-stored")
				if worst.trips > r.trips+1 || worst.bytes > r.bytes*3/2 {
					b.Errorf("%+v, against negentropy's %d trips and %d bytes", worst, r.trips, r.bytes)
				}
			})
		}
	}
}

func (c cost) max(other cost) cost {
	return cost{max(c.trips, other.trips), max(c.bytes, other.bytes), max(c.reads, other.reads)}
}

// bucket is Nodes in bbolt.
type bucket struct {
	b      *testing.B
	bucket *bbolt.Bucket
}

func (n bucket) Get(key []byte) []byte { return n.bucket.Get(key) }
func (n bucket) Put(key, value []byte) { check.OK(n.b, n.bucket.Put(key, value)) }
func (n bucket) Delete(key []byte)     { check.OK(n.b, n.bucket.Delete(key)) }

// BenchmarkAddNewest adds to a million IDs in bbolt, one ID to a transaction,
// without syncing.
func BenchmarkAddNewest(b *testing.B) {
	db, err := bbolt.Open(filepath.Join(b.TempDir(), "list"), 0o600, &bbolt.Options{NoSync: true})
	check.OK(b, err)
	defer db.Close()
	used := &meter{}
	update := func(f func()) {
		check.OK(b, db.Update(func(tx *bbolt.Tx) error {
			nodes, err := tx.CreateBucketIfNotExists([]byte("list"))
			if err == nil {
				used.Nodes = bucket{b, nodes}
				f()
			}
			return err
		}))
	}
	next := steady.source(seeded(1))
	batch := make([]ID, 10_000)
	for range million / len(batch) {
		for i := range batch {
			batch[i] = next()
		}
		update(func() { change(b, used, batch, nil) })
	}

	*used = meter{}
	before := db.Stats()
	for b.Loop() {
		update(func() { change(b, used, []ID{next()}, nil) })
	}
	after := db.Stats()
	pages := after.Sub(&before).TxStats
	b.ReportMetric(float64(used.writes)/float64(b.N), "records/op")
	b.ReportMetric(float64(used.bytesWritten)/float64(b.N), "record-bytes/op")
	b.ReportMetric(float64(pages.GetPageCount())/float64(b.N), "pages/op")
}
