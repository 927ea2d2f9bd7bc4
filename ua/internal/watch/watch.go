// Package watch has a user's saved searches, and makes their alerts.
//
// Watches are in the state log, and every device holds against them what it receives
// and what its server has announced. An alert is mail in the user's own target, under
// a mark that follows from the watch and the post. So the server takes it once, however
// many devices make it, and a device can repeat any step after a crash.
//
// [Alert] makes those that are due. It must follow a reading of the state log, which
// is why a watch that has been removed makes none.
package watch

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/tism/filter"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/state"
)

const records state.Table[record] = "watch" // watch; empty once it is removed

// Reach is where a watch looks.
type Reach string

// The reaches.
const (
	Everywhere Reach = ""
	Private    Reach = "private"
	Public     Reach = "public"
)

// Watch is a saved search. A post must meet all that it has.
type Watch struct {
	Name string
	Search
	// In is a folder or target of the user's, or a public target as name@domain.
	In string
	// Thread is any message of a thread.
	Thread tism.ID
	Reach  Reach
	// Created is set by adding it.
	Created time.Time
}

// Describe says where a watch looks and for what, on one line.
func (w Watch) Describe() string {
	where := map[Reach]string{Everywhere: "your targets and public ones", Private: "your targets", Public: "public targets"}[w.Reach]
	switch {
	case w.In != "" && w.Reach == Public:
		where = "the public target " + w.In
	case w.In != "":
		where = w.In
	}
	if w.Thread != (tism.ID{}) {
		where = fmt.Sprintf("the thread of %.10s in %s", w.Thread, where)
	}
	if w.empty() {
		return where
	}
	return where + " for " + w.String()
}

// record is a watch as the state log has it.
type record struct {
	Name   string         `cbor:"1,keyasint,omitempty"`
	Since  tism.Time      `cbor:"2,keyasint,omitempty"`
	Seed   keys.Secret    `cbor:"3,keyasint,omitzero"`
	Filter filter.Filter  `cbor:"4,keyasint,omitzero"`
	Words  []string       `cbor:"5,keyasint,omitempty"`
	Reach  Reach          `cbor:"6,keyasint,omitempty"`
	Folder shelf.FolderID `cbor:"7,keyasint,omitempty"`
	Target string         `cbor:"8,keyasint,omitempty"`
	Thread tism.ID        `cbor:"9,keyasint,omitzero"`
	// Lineage has the Message-IDs of that message and of those above it.
	Lineage []string `cbor:"10,keyasint,omitempty"`
}

// saved is a watch that lasts.
type saved struct {
	id shelf.WatchID
	record
}

func load(s device.Tx) (all []saved) {
	for key, r := range records.All(s.State) {
		if r.Name != "" {
			all = append(all, saved{shelf.WatchID(key.Row), r})
		}
	}
	slices.SortFunc(all, func(a, b saved) int {
		return cmp.Or(cmp.Compare(replica.Fold(a.Name), replica.Fold(b.Name)), cmp.Compare(a.id, b.id))
	})
	return all
}

// named has more than one only if devices have chosen a name at once.
func named(s device.Tx, name string) []saved {
	return slices.DeleteFunc(load(s), func(w saved) bool { return replica.Fold(w.Name) != replica.Fold(name) })
}

func (w saved) show(s device.Tx) Watch {
	shown := Watch{Name: w.Name, Search: Search{w.Filter, w.Words}, In: w.Target, Thread: w.Thread, Reach: w.Reach, Created: w.Since.Std()}
	if w.Folder != "" {
		f, _ := s.Folder(w.Folder)
		shown.In = cmp.Or(f.Name, "(deleted)")
	}
	return shown
}

// List returns the user's watches, by name.
func List(s device.Tx) (all []Watch) {
	for _, w := range load(s) {
		all = append(all, w.show(s))
	}
	return all
}

// Remove ends the watch with a name. The alerts that it has given stay.
func Remove(d *device.Device, name string) error {
	return d.UpdateFull(func(s device.Tx) error { return remove(s, name, d.AgentNow()) })
}

func remove(s device.Tx, name string, now tism.Time) error {
	found := named(s, name)
	if len(found) == 0 {
		return wire.NotFound.Errorf("you have no watch %.80q; `ums watch ls` lists yours", name)
	}
	for _, w := range found {
		records.Set(s.State, state.Row(w.id), record{})
		s.EndWatch(w.id, now)
		starts.Delete(s.DB, s.Blind(string(w.id)))
	}
	return nil
}

func (w saved) lasts(s device.Tx) bool {
	r, _ := records.Get(s.State, state.Row(w.id))
	return r.Name != ""
}
