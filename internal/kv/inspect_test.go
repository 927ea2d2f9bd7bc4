package kv

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/check"
)

var flips = flag.Int("flips", 150, "how many bytes of each kind to flip, one at a time")

// specimen is a database with tables of every shape, and what they should hold.
type specimen struct {
	path string
	rows map[Table[[]byte]]map[string][]byte
}

func newSpecimen(t *testing.T, chance *rand.Rand) specimen {
	s := specimen{filepath.Join(t.TempDir(), "db"), map[Table[[]byte]]map[string][]byte{}}
	db := check.Must(Open(s.path, &bbolt.Options{NoSync: true, NoGrowSync: true, FreelistType: bbolt.FreelistArrayType}))(t)
	defer db.Close()
	shapes := []struct {
		table            Table[[]byte]
		keys, key, value int
	}{{"deep", 400, 300, 20}, {"emptied", 1, 1, 1}, {"large", 6, 8, 9000}, {"one-page", 12, 8, 150}, {"small", 3, 4, 10}, {"wide", 300, 6, 30}}
	for _, shape := range shapes {
		s.rows[shape.table] = map[string][]byte{}
	}
	// bbolt lays out the pages of one commit in an order that differs from run to run,
	// so each key has a commit of its own.
	for range 30 {
		for _, shape := range shapes {
			for range 1 + shape.keys/8 {
				key := fmt.Sprintf("%0*d", shape.key, chance.IntN(shape.keys))
				value := bytes.Repeat([]byte{byte(chance.Uint32())}, 1+chance.IntN(2*shape.value))
				check.OK(t, db.Update(func(bolt *bbolt.Tx) error {
					return Run(bolt, nil, func(tx *Tx) error {
						shape.table.Put(tx, Key(key), value)
						if s.rows[shape.table][key] = value; chance.IntN(3) == 0 || shape.table == "emptied" {
							shape.table.Delete(tx, Key(key))
							delete(s.rows[shape.table], key)
						}
						return nil
					})
				}))
			}
		}
	}
	return s
}

func (s specimen) open(t *testing.T) (*bbolt.DB, Inspector) {
	db, runway, err := OpenWithRunway(s.path, bbolt.Options{NoSync: true})
	check.OK(t, err)
	return db, runway.Inspector(db)
}

// read requires every row to be read as it was written, or to give an error.
func (s specimen) read(t *testing.T, db *bbolt.DB) (failures int) {
	t.Helper()
	view := func(f func(*Tx) bool) {
		right := false
		if err := db.View(func(bolt *bbolt.Tx) error {
			return Run(bolt, nil, func(tx *Tx) error { right = f(tx); return nil })
		}); errors.Is(err, ErrRow) {
			failures++
		} else if err != nil || !right {
			t.Fatalf("a wrong result, with the error %v", err)
		}
	}
	for table, rows := range s.rows {
		view(func(tx *Tx) bool { return table.Count(tx, Range{}) == len(rows) })
		for key, want := range rows {
			view(func(tx *Tx) bool { got, _ := table.Get(tx, Key(key)); return bytes.Equal(got, want) })
			view(func(tx *Tx) bool { return table.Any(tx, Key(key)) })
		}
	}
	return failures
}

// places returns those of the file that hold keys, values, and the structure around them.
func (s specimen) places(t *testing.T) (keys, values, structure []int) {
	db, _ := s.open(t)
	defer db.Close()
	file, size := check.Must(os.ReadFile(s.path))(t), db.Info().PageSize
	add := func(to *[]int, from, end int) {
		for at := from; at < end; at++ {
			*to = append(*to, at)
		}
	}
	check.OK(t, db.View(func(tx *bbolt.Tx) error {
		for id := 0; id*size < int(tx.Size()); id++ {
			info, at := check.Must(tx.Page(id))(t), id*size
			elements, isRows := page(file[at:]).elements(false)
			switch {
			case info.Type == "free":
				continue
			case info.Type == "meta":
				add(&structure, at, at+metaSize)
			case info.Type == "freelist":
				add(&structure, at, at+headerSize+8*info.Count)
			case info.Type == "leaf" && isRows:
				add(&structure, at, at+headerSize)
				add(&structure, at+elementAt(max(0, info.Count-2)), at+elementAt(info.Count))
				for _, e := range elements {
					add(&keys, at+e.key, at+e.value)
					add(&values, at+e.value, at+e.end)
				}
			case info.Type == "leaf":
				elements, _ = page(file[at:]).elements(true)
				add(&structure, at, at+length(elements))
			default:
				add(&structure, at, at+elementAt(info.Count))
				for _, e := range elements {
					add(&structure, at+e.value-2, at+e.value)
				}
			}
			id += info.OverflowCount
		}
		return nil
	}))
	return keys, values, structure
}

func (s specimen) overwrite(t *testing.T, at int, data ...byte) {
	file := check.Must(os.OpenFile(s.path, os.O_WRONLY, 0))(t)
	check.OK(t, errors.Join(check.Err(file.WriteAt(data, int64(at))), file.Close()))
}

func TestAWrongByteInARowIsNeverReadAsGoodAndIsMended(t *testing.T) {
	t.Parallel()
	chance := rand.New(rand.NewPCG(1, 1))
	s := newSpecimen(t, chance)
	keys, values, _ := s.places(t)
	original := check.Must(os.ReadFile(s.path))(t)
	db, inspector := s.open(t)
	defer db.Close()
	check.Equal(t, "flaws at first", len(check.Must(inspector.Inspect(t.Context()))(t)), 0)
	for round := range *flips / 3 {
		places := [][]int{keys, values}[round%2]
		at := places[chance.IntN(len(places))]
		s.overwrite(t, at, original[at]^byte(1+chance.IntN(255)))
		check.Equal(t, fmt.Sprint("reads fail after a flip at ", at), s.read(t, db) > 0, round%2 == 0)
		mended, left, err := inspector.Mend(t.Context())
		if err != nil || len(mended) != 1 || len(left) > 0 || !bytes.Equal(check.Must(os.ReadFile(s.path))(t), original) {
			t.Fatalf("after a flip at %d: mended %v, left %v, %v", at, mended, left, err)
		}
	}
}

func TestAWrongByteInTheStructureIsMendedBeforeOpening(t *testing.T) {
	t.Parallel()
	chance := rand.New(rand.NewPCG(2, 2))
	s := newSpecimen(t, chance)
	_, _, places := s.places(t)
	original, unmended := check.Must(os.ReadFile(s.path))(t), 0
	for range *flips {
		at := places[chance.IntN(len(places))]
		s.overwrite(t, at, original[at]^byte(1+chance.IntN(255)))
		_, left, err := Prepare(s.path, time.Second)
		if check.OK(t, err); len(left) > 0 {
			t.Logf("after a flip at %d: left %v", at, left)
			unmended++
		} else if !bytes.Equal(check.Must(os.ReadFile(s.path))(t), original) {
			// It is in a value, or in a field that bbolt does not use.
			db, _ := s.open(t)
			check.Equal(t, fmt.Sprint("failures after a flip at ", at), s.read(t, db), 0)
			check.OK(t, db.Close())
		}
		s.overwrite(t, 0, original...)
	}
	check.Equal(t, "flips that were not mended", unmended, 0)
}

func TestTheSeedDecidesTheSpecimen(t *testing.T) {
	t.Parallel()
	file := func() []byte { return check.Must(os.ReadFile(newSpecimen(t, rand.New(rand.NewPCG(1, 1))).path))(t) }
	check.Equal(t, "the files are equal", bytes.Equal(file(), file()), true)
}

// A row that reaches into a lost sector with one byte is mended. Nothing else is touched.
func TestWorseDamageIsFoundAndLeftAlone(t *testing.T) {
	t.Parallel()
	const sector = 512
	chance := rand.New(rand.NewPCG(3, 3))
	s := newSpecimen(t, chance)
	keys, values, _ := s.places(t)
	original := check.Must(os.ReadFile(s.path))(t)
	damage := func(at int, noisy bool) (mended []Flaw) {
		noise := make([]byte, sector)
		for i := 0; noisy && i < sector; i++ {
			noise[i] = byte(chance.Uint32())
		}
		s.overwrite(t, at, noise...)
		defer s.overwrite(t, 0, original...)
		damaged := check.Must(os.ReadFile(s.path))(t)
		db, inspector := s.open(t)
		mended, left, err := inspector.Mend(t.Context())
		check.OK(t, errors.Join(err, db.Close()))
		now := check.Must(os.ReadFile(s.path))(t)
		if len(left) == 0 && !bytes.Equal(now, original) {
			t.Fatalf("after noise at %d nothing is found", at)
		}
		for i := range now {
			if now[i] != damaged[i] && now[i] != original[i] {
				t.Fatalf("after noise at %d, byte %d is made up: mended %v, left %v", at, i, mended, left)
			}
		}
		return mended
	}
	for round := range *flips / 10 {
		damage(slices.Concat(keys, values)[chance.IntN(len(keys)+len(values))]/sector*sector, round%2 == 1)
	}
	// The last byte of a value that a key follows.
	last := values[slices.IndexFunc(values, func(at int) bool { return original[at] != 0 && slices.Contains(keys, at+1) })]
	check.Equal(t, "rows mended at the edge of the damage", len(damage(last, false)), 1)
}

func TestADatabaseInUseHasNoFlaws(t *testing.T) {
	t.Parallel()
	for seed := range uint64(5) {
		s := newSpecimen(t, rand.New(rand.NewPCG(seed, 4)))
		db, inspector := s.open(t)
		for _, leaves := range []int{1, glance} {
			check.OK(t, inspector.walk(t.Context(), leaves, func(found []Flaw) error {
				check.Equal(t, "flaws", fmt.Sprint(found), "[]")
				return nil
			}))
		}
		check.OK(t, db.Close())
	}
}

func TestADumpGivesEveryRowAsItWasWrittenDespiteAWrongByte(t *testing.T) {
	t.Parallel()
	chance := rand.New(rand.NewPCG(3, 3))
	s := newSpecimen(t, chance)
	keys, values, _ := s.places(t)
	original := check.Must(os.ReadFile(s.path))(t)
	db, _ := s.open(t)
	defer db.Close()
	// Each step takes one row, so that one ends at every place.
	dump := func() (rows Rows, flawed bool) {
		d := new(Dumps).Start(db)
		for steps, exact := 0, false; !exact && steps < 2000; steps++ {
			exact = check.Must(d.Step(func(row Row) bool { rows = rows.With(row); return false }))(t)
		}
		return rows, d.Flawed()
	}
	want, flawed := dump()
	check.Equal(t, "flawed at first", flawed, false)
	for round := range *flips {
		places := [][]int{keys, keys, values}[round%3]
		at := places[chance.IntN(len(places))]
		s.overwrite(t, at, original[at]^byte(1+chance.IntN(255)))
		if got, flawed := dump(); !bytes.Equal(got, want) || !flawed {
			t.Fatalf("after a flip at %d: %d bytes of rows for %d, flawed %v", at, len(got), len(want), flawed)
		}
		s.overwrite(t, at, original[at])
	}
}

func TestADumpThatIsOutrunEnds(t *testing.T) {
	t.Parallel()
	db := check.Must(Open(filepath.Join(t.TempDir(), "db"), &bbolt.Options{NoSync: true}))(t)
	defer db.Close()
	var dumps Dumps
	slow := dumps.Start(db)
	for key := range uint32(maxChanged + 1) {
		dumps.note("t", binary.BigEndian.AppendUint32(nil, key))
	}
	check.Equal(t, "keys and dumps that are still held", len(slow.changed)+len(dumps.open), 0)
	take := func(Row) bool { return true }
	for range 2 {
		check.Is(t, "a step", check.Err(slow.Step(take)), ErrOutrun)
	}
	check.Equal(t, "the next is exact", check.Must(dumps.Start(db).Step(take))(t), true)
}
