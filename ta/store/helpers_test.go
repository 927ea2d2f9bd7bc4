package store_test

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"example.org/ums/contentlist"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/intake"
	"example.org/ums/ta/store/keeping"
	"example.org/ums/ta/store/reading"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/store/users"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

const (
	here      keys.Domain = "here.example"
	elsewhere keys.Domain = "elsewhere.example"

	roomy = 1 << 30
	day   = 24 * time.Hour
)

var forever target.Lifetime

// rig is a store whose clock moves only when told to. It is checked when the
// test ends.
type rig struct {
	*store.Store
	config  store.Config
	t       *testing.T
	clock   atomic.Int64
	commits atomic.Int64
	// damaged excuses the store from the last check.
	damaged bool
}

func newRig(t *testing.T, options ...func(*store.Config)) *rig {
	t.Parallel()
	r := &rig{t: t}
	r.clock.Store(int64(tism.At(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))))
	config := store.Config{
		Dir: t.TempDir(), Domain: here, Key: newKey(), Cache: roomy,
		Clock:  func() time.Time { return r.now().Std() },
		Notify: func(tables.Changes) { r.commits.Add(1) },
		Log:    slog.New(slog.NewTextHandler(t.Output(), nil)),
	}
	for _, option := range options {
		option(&config)
	}
	r.Store, r.config = check.Sure(store.Open(config)), config
	t.Cleanup(func() {
		if found := r.check(); found.Faults > 0 && !r.damaged {
			t.Errorf("the check finds %q", found.Damage)
		}
		if err := r.Close(); err != nil {
			t.Error(err)
		}
	})
	return r
}

func newKey() keys.Public { return keys.NewSecret().Signer().Public() }

func (r *rig) now() tism.Time { return tism.Time(r.clock.Load()) }

func (r *rig) check() wire.Findings { return check.Sure(r.Check(context.Background())) }

// pass moves the clock on, and does all that has become due.
func (r *rig) pass(d time.Duration) {
	r.t.Helper()
	for r.clock.Add(d.Microseconds()); do(r, store.Expire{}) > 0; {
		r.clock.Add(1)
	}
}

// reopen closes the store, lets meanwhile change its files or settings, and
// opens it again.
func (r *rig) reopen(meanwhile func(*store.Config)) {
	r.t.Helper()
	if err := r.Close(); err != nil {
		r.t.Fatal(err)
	}
	meanwhile(&r.config)
	r.Store = check.Sure(store.Open(r.config))
}

// do carries out a command that must succeed.
func do[R any](r *rig, command store.Command[R]) R {
	r.t.Helper()
	result, err := store.Do(r.Store, command)
	if err != nil {
		r.t.Fatalf("%T: %v", command, err)
	}
	return result
}

// refused carries out a command that must fail with an error of some kind.
func refused[R any](r *rig, kind wire.Kind, command store.Command[R]) {
	r.t.Helper()
	if _, err := store.Do(r.Store, command); sample.KindOf(err) != kind {
		r.t.Fatalf("%T: got %v (%s), want %s", command, err, sample.KindOf(err), kind)
	}
}

// improvised is a command made up by a test.
type improvised func(*tables.Tx) error

func (c improvised) Apply(tx *tables.Tx) (wire.Nothing, error) { return wire.Nothing{}, c(tx) }

// inspect computes something from a snapshot.
func inspect[R any](r *rig, f func(*tables.Tx) R) R {
	return check.Sure(store.Read(r.Store, func(tx *tables.Tx) (R, error) { return f(tx), nil }))
}

// offer delivers one item, and returns the kind of its refusal, if any.
func (r *rig) offer(item target.Item) wire.Kind {
	r.t.Helper()
	return sample.KindOf(do(r, intake.Deliver{Items: []target.Item{item}})[0].Refusal)
}

// take delivers items that must be admitted.
func (r *rig) take(items ...target.Item) {
	r.t.Helper()
	for _, verdict := range do(r, intake.Deliver{Items: items}) {
		if verdict.Refusal != nil {
			r.t.Fatalf("an item was refused: %v", verdict.Refusal)
		}
	}
}

// receive stores a body that has been leased.
func (r *rig) receive(m sample.Message) {
	r.t.Helper()
	partial := check.Sure(r.Bodies.Resume(m.ID(), m.Envelope))
	for index, chunk := range m.Sealed {
		sample.Equal(r.t, "storing a chunk", partial.Put(index, chunk), nil)
	}
	sample.Equal(r.t, "finishing a body", partial.Finish(), nil)
	do(r, store.Finish{TISM: m.ID(), In: r.Bodies})
}

func (r *rig) listed(t *sample.Target) (ids []target.EntryID) {
	r.t.Helper()
	err := reading.List(r.Store, t.ID)(func(list *contentlist.List) error {
		for id, err := range list.All() {
			if err != nil {
				return err
			}
			ids = append(ids, target.EntryID(id))
		}
		return nil
	})
	sample.Equal(r.t, "reading a list", err, nil)
	return ids
}

// hollowed reports whether a listed item has lost its box and message.
func (r *rig) hollowed(item target.Item) bool {
	stored := check.Sure(reading.Fetch(r.Store, item.Entry.Target, sample.IDs(item))).Items[0]
	return stored.Entry.Hollow() && stored.TISM == nil
}

// user is an account with one device.
type user struct {
	*sample.Person
	rig    *rig
	name   keys.Name
	device tables.Device
}

func (r *rig) join(name keys.Name, quota int64) *user {
	r.t.Helper()
	person, token := sample.NewPerson(name.At(here)), keys.Hash(keys.NewSecret())
	do(r, users.AddAccount{Name: name, Quota: quota, TokenHash: token})
	return &user{person, r, name, do(r, users.Redeem{TokenHash: token, Key: newKey(), Name: "first", Founding: person.Founding}).Device}
}

func (u *user) used() int64 { return check.Sure(users.Account(u.rig.Store, u.name)).Used }

func (u *user) newTarget(routine tism.Routine, lifetime target.Lifetime) *sample.Target {
	u.rig.t.Helper()
	t := sample.NewTarget(here, routine, lifetime)
	do(u.rig, keeping.Enact{Account: u.name, Charter: new(t.Charter)})
	return t
}

func (u *user) note(to *sample.Target) target.Item { return u.Note(to, u.rig.now()) }

// upload writes a large message, and gives the store its body.
func (u *user) upload() sample.Message {
	u.rig.t.Helper()
	m := u.Write(sample.Large, u.rig.now())
	do(u.rig, intake.Lease{Account: u.name, TISM: m.TISM})
	u.rig.receive(m)
	return m
}

func (u *user) submit(posts ...wire.Post) intake.Submit {
	command := intake.Submit{Device: u.device}
	for _, post := range posts {
		command.Posts = append(command.Posts, intake.Post{Post: post})
	}
	return command
}

func (u *user) follow(t *sample.Target, term time.Duration) reading.Follow {
	return reading.Follow{Account: u.name, Charter: new(t.Charter), Grant: check.Sure(t.Grant(u.rig.config.Key, u.rig.now().Add(term)))}
}

// sync reads every page of the feed after a cursor.
func (u *user) sync(from wire.Cursor) (all wire.Feed) {
	for all.Cursor, all.More = from, true; all.More; {
		page := check.Sure(reading.Feed(u.rig.Store, u.device, wire.SyncRequest{Cursor: all.Cursor}))
		page.Events = append(all.Events, page.Events...)
		all = page
	}
	return all
}

// outcome returns what the feed says of a post, or the zero outcome.
func (u *user) outcome(item target.Item) wire.Outcome {
	for _, event := range u.sync(wire.Cursor{}).Events {
		if event.Outcome != nil && event.Outcome.Entry == item.Entry.ID() {
			return *event.Outcome
		}
	}
	return wire.Outcome{}
}

func entriesIn(feed wire.Feed) (ids []target.EntryID) {
	for _, event := range feed.Events {
		if event.Item != nil {
			ids = append(ids, event.Item.Entry.ID())
		}
	}
	return ids
}
