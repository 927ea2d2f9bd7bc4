package state_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

const numbers state.Table[int] = "numbers"

// newMap returns a device's empty copy, which lasts for the test.
func newMap(t testing.TB, device byte) *state.Map {
	db, err := bbolt.Open(filepath.Join(t.TempDir(), "db"), 0o600, &bbolt.Options{NoSync: true})
	if err != nil {
		t.Fatal(err)
	}
	bolt, err := db.Begin(true)
	if err != nil {
		t.Fatal(err)
	}
	m := &state.Map{Blinder: state.NewBlinder(keys.NewSecret()), Device: state.DeviceTag{device}, Now: 1000}
	if err := kv.Run(bolt, nil, func(tx *kv.Tx) error { m.Tx = tx; return nil }); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		for _, err := range []error{m.Tx.Err(), bolt.Rollback(), db.Close()} {
			if err != nil {
				t.Error(err)
			}
		}
	})
	return m
}

func merge(t *testing.T, m *state.Map, records ...[]byte) {
	t.Helper()
	for _, record := range records {
		if _, err := m.Merge(record); err != nil {
			t.Fatal(err)
		}
	}
}

func snapshot(m *state.Map) [][]byte {
	all, next := m.Snapshot(nil)
	for next != nil {
		var some [][]byte
		some, next = m.Snapshot(next)
		all = append(all, some...)
	}
	return all
}

func contents(m *state.Map) map[string]int {
	all := map[string]int{}
	for key, value := range numbers.All(*m) {
		all[string(key.Row)+"/"+key.Column] = value
	}
	return all
}

func TestCopiesAgreeWhateverTheOrderOfRecords(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		devices := []*state.Map{newMap(t, 1), newMap(t, 2), newMap(t, 3)}
		var log [][]byte
		for step := range 200 {
			m := devices[random.IntN(len(devices))]
			m.Now = tism.Time(random.IntN(300)) // Clocks disagree, and go back.
			key := state.Key{Row: []byte{byte(random.IntN(12))}, Column: fmt.Sprint(random.IntN(2))}
			switch random.IntN(6) {
			case 0:
				numbers.Set(*m, key, step)
			case 1, 2:
				numbers.Init(*m, key, step)
			case 3:
				log = append(log, m.TakePending()...)
			case 4:
				log = append(log, snapshot(m)...)
			case 5:
				if len(log) > 0 {
					merge(t, m, log[random.IntN(len(log))])
				}
			}
		}
		for _, m := range devices {
			log = append(log, m.TakePending()...)
		}
		for _, m := range append(devices, newMap(t, 4)) {
			random.Shuffle(len(log), func(i, j int) { log[i], log[j] = log[j], log[i] })
			merge(t, m, log...)
			if got, want := contents(m), contents(devices[0]); !maps.Equal(got, want) || len(got) == 0 {
				t.Fatalf("seed %d: one device has %v and another %v", seed, got, want)
			}
		}
	}
}

func TestWhichWriteWins(t *testing.T) {
	early, late, key := newMap(t, 1), newMap(t, 2), state.Row("pin")
	exchange := func(want int) {
		t.Helper()
		there, back := early.TakePending(), late.TakePending()
		merge(t, late, there...)
		merge(t, early, back...)
		for _, m := range []*state.Map{early, late} {
			if got, _ := numbers.Get(*m, key); got != want {
				t.Fatalf("the value is %d, want %d", got, want)
			}
		}
	}
	late.Now += 1_000_000
	numbers.Init(*late, key, 2)
	numbers.Init(*early, key, 1)
	exchange(1) // the earliest initial value
	numbers.Set(*late, key, 3)
	exchange(3) // any write over that
	numbers.Set(*early, key, 4)
	exchange(4) // a write over what it has seen, although its clock is behind
}

func TestUnknownFieldsSurviveASnapshot(t *testing.T) {
	const future state.Table[string] = "from a later version"
	newer, older, fresh := newMap(t, 1), newMap(t, 2), newMap(t, 3)
	for i := range 5000 {
		future.Set(*newer, state.Row(fmt.Sprint(i)), "kept")
	}
	merge(t, older, newer.TakePending()...)
	records := snapshot(older)
	if len(records) < 2 || slices.ContainsFunc(records, func(record []byte) bool { return len(record) > tism.MaxSmall }) {
		t.Errorf("a snapshot of 5000 fields is %d records, or one is too large to travel with its entry", len(records))
	}
	merge(t, fresh, records...)
	for i := range 5000 {
		if value, _ := future.Get(*fresh, state.Row(fmt.Sprint(i))); value != "kept" {
			t.Fatalf("field %d is %q", i, value)
		}
	}
}

func FuzzMerge(f *testing.F) {
	f.Add(codec.Encode([]state.Field{{Table: "numbers", Key: state.Row("a"), Value: []byte{1}, Clock: 5}}))
	f.Fuzz(func(t *testing.T, record []byte) {
		m := newMap(t, 1)
		changed, err := m.Merge(record)
		if err != nil {
			return
		}
		if again, _ := m.Merge(record); len(again) > 0 {
			t.Errorf("merging twice changed %v", again)
		}
		var fields []state.Field
		if codec.Decode(record, &fields) != nil || !bytes.Equal(codec.Encode(fields), record) || len(changed) > len(fields) {
			t.Error("a record was taken that does not encode back")
		}
	})
}
