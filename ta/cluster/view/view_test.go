package view

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/check"
	"example.org/ums/internal/durable"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/cluster/chain"
	"example.org/ums/ta/store"
)

const rows kv.Table[int] = "rows"

// leader changes a directory, and keeps its log in memory.
type leader struct {
	*testing.T
	*Scribe
	dir     string
	secret  keys.Secret
	batches []chain.Batch
}

func newLeader(t *testing.T) *leader {
	l := &leader{T: t, dir: t.TempDir(), secret: keys.NewSecret()}
	l.Scribe = NewScribe(l.dir, l.secret, l)
	l.commit(store.File, func(tx *kv.Tx) { rows.Put(tx, kv.Key("first"), 1) })
	return l
}

func (l *leader) Write(item []byte, apply func(uint64) error) error {
	l.batches = append(l.batches, chain.Batch{Seq: uint64(len(l.batches) + 1), Items: [][]byte{item}})
	return apply(uint64(len(l.batches)))
}

func (l *leader) Hold(context.Context) error { return nil }

func (l *leader) commit(name string, change func(*kv.Tx)) {
	check.OK(l, durable.MkdirAll(filepath.Dir(filepath.Join(l.dir, name))))
	db := check.Must(kv.Open(filepath.Join(l.dir, name), &bbolt.Options{NoSync: true}))(l)
	defer db.Close()
	bolt := check.Must(db.Begin(true))(l)
	defer bolt.Rollback() //nolint:errcheck // It fails only if it has ended already.
	check.OK(l, kv.Run(bolt, nil, func(tx *kv.Tx) error {
		tx.Record()
		change(tx)
		return l.Database(name).Commit(tx, bolt.Commit)
	}))
}

// act does one thing that a server might.
func (l *leader) act(chance *rand.Rand) {
	account := fmt.Sprint("hosted/", chance.IntN(2))
	key, file := kv.Key{byte(chance.IntN(8))}, filepath.Join(l.dir, account, "bodies", fmt.Sprint(chance.IntN(3)))
	database := []string{store.File, account + "/cache.db"}[chance.IntN(2)]
	switch chance.IntN(10) {
	case 0:
		check.OK(l, errors.Join(os.RemoveAll(filepath.Join(l.dir, account)), l.Keep(account)))
	case 1:
		check.OK(l, errors.Join(os.RemoveAll(file), l.Keep(account+"/bodies")))
	case 2, 3:
		content := bytes.Repeat([]byte{byte(len(l.batches))}, len(l.batches)+[]int{0, pieceSize}[chance.IntN(2)])
		check.OK(l, errors.Join(durable.MkdirAll(filepath.Dir(file)), durable.WriteFile(file, content), l.Keep(account+"/bodies")))
	case 4:
		l.commit(database, func(tx *kv.Tx) { rows.Put(tx, kv.Key("some"), 0); rows.Delete(tx, key) })
	default:
		l.commit(database, func(tx *kv.Tx) { rows.Put(tx, key, len(l.batches)) })
	}
}

// contents has the rows of each database, and the hash of each other file.
func contents(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	check.OK(t, walk(os.DirFS(dir), ".", func(name string, info fs.FileInfo) error {
		if info.IsDir() {
			return nil
		} else if !isDatabase(name) {
			all[name] = keys.Sum("test", check.Must(os.ReadFile(filepath.Join(dir, name)))(t)).String()
			return nil
		}
		db := check.Must(kv.Open(filepath.Join(dir, name), &bbolt.Options{ReadOnly: true}))(t)
		defer db.Close()
		return db.View(func(bolt *bbolt.Tx) error {
			return kv.Run(bolt, nil, func(tx *kv.Tx) error {
				all[name] = fmt.Sprint(rows.Keys(tx, kv.Range{}), rows.Values(tx, kv.Range{}), stamps.Values(tx, kv.Range{}))
				return nil
			})
		})
	}))
	return all
}

func (l *leader) snapshot(of string) []byte {
	v := check.Must(Open(of, l.secret))(l)
	defer v.Close()
	var snapshot bytes.Buffer
	check.OK(l, v.WriteSnapshot(&snapshot, []string{"hosted", "absent"}))
	return snapshot.Bytes()
}

func (l *leader) fill(dir string) {
	check.OK(l, Fill(l.Context(), dir, []string{"hosted", "absent"}, bytes.NewReader(l.snapshot(l.dir))))
}

func (l *leader) apply(dir string, batches []chain.Batch, atOnce int) error {
	v := check.Must(Open(dir, l.secret))(l)
	defer v.Close()
	for some := range slices.Chunk(batches, atOnce) {
		if err := v.Apply(some); err != nil {
			return err
		}
	}
	return v.Lack()
}

// A follower goes back to an earlier position after each crash, and after being filled.
func TestAFollowerEndsEqualFromAnyEarlierPosition(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		chance, l, dir := rand.New(rand.NewPCG(seed, 9)), newLeader(t), t.TempDir()
		l.fill(dir)
		for round := range 8 {
			from := max(1, len(l.batches)-chance.IntN(2)*chance.IntN(6))
			for range 6 {
				l.act(chance)
			}
			if chance.IntN(4) == 0 {
				l.fill(dir)
			}
			check.OK(t, l.apply(dir, l.batches[from:], 1+chance.IntN(8)))
			if got, want := contents(t, dir), contents(t, l.dir); !maps.Equal(got, want) {
				t.Fatalf("seed %d, round %d: the follower has\n%v\nand the leader\n%v", seed, round, got, want)
			}
		}
	}
}

func TestADatabaseThatHasMissedACommitTakesNoMore(t *testing.T) {
	t.Parallel()
	for _, name := range []string{store.File, "hosted/alice/cache.db"} {
		l, dir := newLeader(t), t.TempDir()
		l.fill(dir)
		before := contents(t, dir)
		for value := range 2 {
			l.commit(name, func(tx *kv.Tx) { rows.Put(tx, kv.Key("k"), value) })
		}
		check.Is(t, name, l.apply(dir, l.batches[2:], 1), ErrAstray)
		check.Equal(t, "nothing has changed", maps.Equal(contents(t, dir), before), true)
	}
}

// Were it not, a power cut just after a user's removal would leave no node with data.
func TestTheCommitsOfADatabaseThatWasRemovedSinceArePassedOver(t *testing.T) {
	t.Parallel()
	l, dir := newLeader(t), t.TempDir()
	for value := range 2 {
		l.commit("hosted/alice/cache.db", func(tx *kv.Tx) { rows.Put(tx, kv.Key("k"), value) })
	}
	check.OK(t, errors.Join(os.RemoveAll(filepath.Join(l.dir, "hosted/alice")), l.Keep("hosted/alice")))
	l.fill(dir)
	check.Is(t, "short of the removal", l.apply(dir, l.batches[2:3], 1), ErrAstray)
	check.OK(t, l.apply(dir, l.batches[2:], 1))
	check.Equal(t, "the directories are equal", maps.Equal(contents(t, dir), contents(t, l.dir)), true)
}

func TestAStoreFromAnotherClusterStartsAfresh(t *testing.T) {
	t.Parallel()
	l, dir := newLeader(t), t.TempDir()
	l.batches, l.secret = nil, keys.NewSecret()
	l.Scribe = NewScribe(l.dir, l.secret, l)
	l.fill(dir)
	l.commit(store.File, func(tx *kv.Tx) { rows.Put(tx, kv.Key("new"), 1) })
	check.OK(t, l.apply(dir, l.batches, 1))
	check.Equal(t, "the stores", contents(t, dir)[store.File], contents(t, l.dir)[store.File])
}

func TestKeepingWhatHasNotChangedLogsNothing(t *testing.T) {
	t.Parallel()
	l := newLeader(t)
	check.OK(t, errors.Join(durable.WriteFile(filepath.Join(l.dir, "key"), []byte("x")), l.Keep("key"), l.Keep("absent")))
	logged := len(l.batches)
	check.OK(t, errors.Join(l.Keep("key"), l.Keep("absent")))
	check.Equal(t, "batches", len(l.batches), logged)
}

// stalling is a reader of a snapshot that does something before it takes each part.
type stalling func()

func (s stalling) Write(p []byte) (int, error) { s(); return len(p), nil }

// bbolt cannot map a file that has grown while one of its transactions is open.
func TestASnapshotThatIsNotReadHoldsUpNoCommit(t *testing.T) {
	t.Parallel()
	l, dir := newLeader(t), t.TempDir()
	names := []string{store.File, "hosted/alice/cache.db"}
	l.commit(names[1], func(tx *kv.Tx) { rows.Put(tx, kv.Key("k"), 0) })
	l.fill(dir)
	v := check.Must(Open(dir, l.secret))(t)
	defer v.Close()
	const bulk kv.Table[[]byte] = "bulk"
	parts := 0
	check.OK(t, v.WriteSnapshot(stalling(func() {
		if parts++; parts > 12 {
			return
		}
		from := len(l.batches)
		for _, name := range names {
			l.commit(name, func(tx *kv.Tx) { bulk.Put(tx, kv.Key{byte(parts)}, make([]byte, 64<<10)) })
		}
		check.OK(t, v.Apply(l.batches[from:]))
	}), []string{"hosted"}))
}

func TestWhatIsKnownOfKeptFilesIsBounded(t *testing.T) {
	t.Parallel()
	l := newLeader(t)
	for i := range maxKept {
		l.kept[fmt.Sprint(i)] = survey{}
	}
	check.OK(t, l.Keep("one more"))
	check.Equal(t, "the names are within the bound", len(l.kept) <= maxKept, true)
}

func TestASnapshotThatIsCutShortIsRefused(t *testing.T) {
	t.Parallel()
	l := newLeader(t)
	snapshot := l.snapshot(l.dir)
	check.Equal(t, "refused", Fill(t.Context(), t.TempDir(), nil, bytes.NewReader(snapshot[:len(snapshot)/2])) != nil, true)
}
