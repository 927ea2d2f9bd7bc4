package contentlist

import (
	"bytes"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"example.org/ums/internal/check"
)

func summaryOf(t *testing.T, l *List) Summary {
	t.Helper()
	summary, err := l.Summary()
	check.OK(t, err)
	return summary
}

func TestListIsASet(t *testing.T) {
	eachShape(t, 4, func(t *testing.T, s shape, random *rand.Rand) {
		pool := s.draw(random, 20+random.IntN(150))
		nodes, model := Memory{}, set{}
		l := Open(nodes)
		for step := range 1500 {
			// The list swells and drains in turn, so that branches come and go.
			id := pool[random.IntN(len(pool))]
			if adding := random.Float64() < []float64{0.9, 0.05, 0.5}[step/250%3]; adding {
				if added, err := l.Add(id); err != nil || added == model[id] {
					t.Fatalf("step %d: Add = %v, %v", step, added, err)
				}
				model[id] = true
			} else {
				if removed, err := l.Remove(id); err != nil || removed != model[id] {
					t.Fatalf("step %d: Remove = %v, %v", step, removed, err)
				}
				delete(model, id)
			}
			if random.IntN(25) > 0 {
				continue
			}
			want := stored(t, model.sorted())
			if !slices.Equal(idsOf(t, l), model.sorted()) || summaryOf(t, l) != summaryOf(t, Open(want)) {
				t.Fatalf("step %d: the unflushed list is not the set", step)
			}
			check.OK(t, l.Flush())
			if !maps.EqualFunc(nodes, want, bytes.Equal) {
				t.Fatalf("step %d: the records are not those of the set", step)
			}
			check.OK(t, Open(nodes).Check())
			if random.IntN(2) == 0 {
				l = Open(nodes)
			}
		}
	})
}

func TestOrderLeavesNoTrace(t *testing.T) {
	eachShape(t, 2, func(t *testing.T, s shape, random *rand.Rand) {
		all := s.draw(random, 400)
		kept := sample(random, all, 0.5)
		dropped := only(all, kept, 0)
		random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })

		direct, roundabout := Memory{}, Memory{}
		change(t, direct, kept, nil)
		change(t, roundabout, all, nil)
		before := summaryOf(t, Open(roundabout))
		change(t, roundabout, nil, dropped)
		after := summaryOf(t, Open(roundabout))
		if after != summaryOf(t, Open(direct)) || !maps.EqualFunc(direct, roundabout, bytes.Equal) {
			t.Fatal("equal sets differ in their summaries or records")
		}
		if before.Hash == after.Hash {
			t.Fatal("different sets have one hash")
		}
		if change(t, direct, nil, all); len(direct) > 0 {
			t.Fatalf("an emptied list keeps %d records", len(direct))
		}
	})
}

func TestSliceHashesLikeAListOfItsOwn(t *testing.T) {
	eachShape(t, 1, func(t *testing.T, s shape, random *rand.Rand) {
		pool := s.draw(random, 500)
		ids := sample(random, pool, 0.7)
		l := Open(stored(t, ids))
		root, err := l.openRoot()
		check.OK(t, err)
		for range 100 {
			from := random.IntN(len(pool))
			v := extentOf(pool[from : from+1+random.IntN(len(pool)-from)])
			part, err := l.slice(root, v)
			check.OK(t, err)
			if part.sum() != build(v.clip(ids)).sum() {
				t.Fatalf("wrong hash from %x to %x", v.first, v.last)
			}
		}
	})
}

func TestSmallListIsOneRecord(t *testing.T) {
	nodes := Memory{}
	for i, id := range steady.draw(seeded(1), leafSize) {
		change(t, nodes, []ID{id}, nil)
		if size := len(nodes.Get(rootSlot.key())); len(nodes) != 1 || size != 5+idSize*(i+1) {
			t.Fatalf("%d IDs take %d records, the root of %d bytes", i+1, len(nodes), size)
		}
	}
}

func TestNewestAddWritesLittleAndAtTheEnd(t *testing.T) {
	const adds = 200
	ids := steady.draw(seeded(1), 5000)
	nodes := stored(t, ids[:len(ids)-adds])
	used := &meter{Nodes: nodes}
	for _, id := range ids[len(ids)-adds:] {
		change(t, used, []ID{id}, nil)
	}
	if mean := used.bytesWritten / adds; mean > 1200 {
		t.Errorf("an add writes %d bytes", mean)
	}

	before := maps.Clone(nodes)
	used.writes = 0
	change(t, used, []ID{ids[len(ids)-1].next()}, nil)
	order := slices.Sorted(maps.Keys(nodes))
	for _, key := range order[len(order)-used.writes:] {
		if bytes.Equal(before[key], nodes[key]) {
			t.Errorf("the unchanged record %x lies among the changed ones", key)
		}
	}
}

func TestReadingWritesNothing(t *testing.T) {
	ids := steady.draw(seeded(1), 300)
	for _, held := range [][]ID{nil, ids[:3], ids[:200]} {
		used := &meter{Nodes: stored(t, held)}
		l := Open(used)
		summaryOf(t, l)
		check.OK(t, l.Check())
		_, err := l.Answer(opening(digest{count: 150}))
		check.OK(t, err)
		check.OK(t, l.Flush())
		change(t, used, held, ids[200:])
		if used.writes > 0 {
			t.Errorf("%d writes to an unchanged list of %d", used.writes, len(held))
		}
	}
}

func TestAllIsLazy(t *testing.T) {
	used := &meter{Nodes: stored(t, steady.draw(seeded(1), 5000))}
	for _, err := range Open(used).All() {
		check.OK(t, err)
		break
	}
	if used.reads > 15 {
		t.Errorf("the first ID took %d reads", used.reads)
	}
}

func TestEveryChangedByteIsNoticed(t *testing.T) {
	for _, count := range []int{1, 50} {
		nodes := stored(t, steady.draw(seeded(1), count))
		for key, value := range nodes {
			for i := range value {
				value[i] ^= 1 << (i % 8)
				if err := Open(nodes).Check(); !errors.Is(err, ErrDamaged) {
					t.Fatalf("byte %d of record %x: %v", i, key, err)
				}
				value[i] ^= 1 << (i % 8)
			}
		}
	}
}

func TestCheckDistrustsNodesWithGoodHashes(t *testing.T) {
	ids := steady.draw(seeded(1), 17)
	good := build(ids)
	low, high := good.children[0], good.children[1]
	miscounted := *low
	miscounted.count++
	for name, children := range map[string][2]*node{"swapped": {high, low}, "miscounted": {&miscounted, high}} {
		nodes := Memory{}
		nodes.Put(rootSlot.key(), newBranch(good.shared, children).encodeRoot())
		for bit, child := range children {
			nodes.Put(good.shared.half(bit).key(), child.encode())
		}
		if err := Open(nodes).Check(); !errors.Is(err, ErrDamaged) {
			t.Errorf("%s children: %v", name, err)
		}
	}
}

func TestFailedChangeLeavesTheListAlone(t *testing.T) {
	ids := bursts.draw(seeded(1), 60)
	whole := stored(t, ids)
	delete(whole, string(rootSlot.key())) // without its root a list is just empty
	for key, value := range whole {
		nodes := stored(t, ids)
		delete(nodes, key)
		l := Open(nodes)
		var left []ID
		for _, id := range ids {
			if _, err := l.Remove(id); errors.Is(err, ErrDamaged) {
				left = append(left, id)
			}
		}
		nodes[key] = value
		check.OK(t, l.Flush())
		if len(left) == 0 || !maps.EqualFunc(nodes, stored(t, left), bytes.Equal) {
			t.Fatalf("record %x lost: the list is not the %d IDs that could not be removed", key, len(left))
		}
	}
}
