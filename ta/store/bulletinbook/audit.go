package bulletinbook

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Posts says what stands in the store's targets.
type Posts interface {
	HasPost(target.EntryID) bool
	HasMessage(target.ID, tism.ID) bool
}

// Audit reports each way in which the tables disagree, with each other or with the posts.
func (b Book) Audit(posts Posts, fault func(format string, args ...any)) {
	var all kv.Range
	t, count, weights := b.total(), 0, map[keys.Domain]int64{}
	for key, r := range records.Scan(b.Tx, all) {
		count++
		weights[r.Source] += r.weight()
		t.Weight -= r.weight()
		at, _ := places.Get(b.Tx, r.ID[:])
		if at != cursorOf(key) || at > t.End || !bySource.Has(b.Tx, arrivalKey(r.Source, at)) {
			fault("announcement %s is out of its place", r.ID)
		}
	}
	for key, s := range sources.Scan(b.Tx, all) {
		weights[keys.Domain(key[:len(key)-1])] -= s.Weight
	}
	for from, difference := range weights {
		if difference != 0 {
			fault("the announcements from %q do not add up", from)
		}
	}
	if t.Weight != 0 || places.Count(b.Tx, all) != count || bySource.Count(b.Tx, all) != count {
		fault("the tables of %d announcements do not add up", count)
	}
	for key := range waiting.ScanKeys(b.Tx, all) {
		if id := target.EntryID(key); !posts.HasPost(id) {
			fault("entry %s waits to be announced, and is no post", id)
		}
	}
	for key, w := range announced.Scan(b.Tx, all) {
		if id := target.ID(key); !posts.HasMessage(id, tism.ID(key[len(id):])) {
			fault("announcement %s has outlived its post", w.ID())
		}
	}
}
