package public

import (
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/bulletinbook"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// ReadBulletins runs f on a snapshot of the log of announcements.
func ReadBulletins[R any](s *store.Store, f func(bulletinbook.Book) R) (R, error) {
	return store.Read(s, func(tx *tables.Tx) (R, error) { return f(tx.Bulletins()), nil })
}

// Unannounced returns the oldest posts that wait for their announcements.
func Unannounced(s *store.Store, limit int) ([]wire.PublicPost, error) {
	return store.Read(s, func(tx *tables.Tx) (posts []wire.PublicPost, _ error) {
		for _, id := range tx.Bulletins().Waiting(limit) {
			e, _ := tables.Entries.Get(tx.Tx, id[:])
			t, _ := tables.Targets.Get(tx.Tx, e.Entry.Target[:])
			post := wire.PublicPost{Item: tx.Item(e.Entry), Charter: t.Charter, Owner: t.Owner.At(tx.Domain)}
			_, post.Read = tx.Board().Public(e.Entry.Target)
			posts = append(posts, post)
		}
		return wire.Fit(posts, func(p wire.PublicPost) int64 { return p.Item.Weight() + 3*tables.TargetWeight }), nil
	})
}

// Announcement returns the one of a post without its attributes and ID, and with no
// name unless the post stands in a public target.
func Announcement(s *store.Store, id target.EntryID) (wire.Announcement, error) {
	return store.Read(s, func(tx *tables.Tx) (a wire.Announcement, _ error) {
		if e, _ := tables.Entries.Get(tx.Tx, id[:]); len(e.Entry.Box) > 0 {
			a = wire.Announcement{Name: wire.OpenName{Domain: tx.Domain}, Target: e.Entry.Target, TISM: e.Entry.Pointer.TISM, Time: tx.Now}
			a.Name.Name, _ = tx.Board().Public(a.Target)
		}
		return a, nil
	})
}

// Announce adds the announcements of posts that wait for them.
type Announce []bulletinbook.Draft

// Apply implements [store.Command].
func (c Announce) Apply(tx *tables.Tx) (wire.Nothing, error) {
	for _, draft := range c {
		if tx.Bulletins().Announce(draft) {
			tx.Changes.Bulletins = true
		}
	}
	return wire.Nothing{}, nil
}

// TakeBulletins adds a stretch of a neighbour's log, if it starts where the last
// one ended. Its result is how far that log has been taken in.
type TakeBulletins struct {
	From        keys.Domain
	After, Next wire.BulletinCursor
	Records     []bulletinbook.Record
}

// Apply implements [store.Command].
func (c TakeBulletins) Apply(tx *tables.Tx) (wire.BulletinCursor, error) {
	if taken := tx.Bulletins().Taken(c.From); taken != c.After {
		return taken, nil
	}
	if tx.Spare <= 0 {
		return 0, wire.DiskFull.Errorf("the disk of %s is full", tx.Domain)
	}
	if tx.Bulletins().Take(c.From, c.Records, c.Next) {
		tx.Changes.Bulletins = true
	}
	return c.Next, nil
}
