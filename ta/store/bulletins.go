package store

import (
	"example.org/ums/keys"
	"example.org/ums/ta/store/bulletinbook"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// bulletinRoom bounds the log of announcements, in bytes.
const bulletinRoom = 256 << 20

func (tx *tx) bulletins() bulletinbook.Book {
	return bulletinbook.Book{Tx: tx.Tx, Now: tx.now, Room: bulletinRoom}
}

func (a *audit) bulletins() { a.tx.bulletins().Audit(standingPosts{a.tx}, a.fault) }

type standingPosts struct{ *tx }

func (s standingPosts) HasPost(id target.EntryID) bool {
	e, _ := entries.Get(s.Tx, id[:])
	return len(e.Entry.Box) > 0
}

func (s standingPosts) HasMessage(id target.ID, message tism.ID) bool {
	return spots.Any(s.Tx, messageKey(id, message))
}

// awaitAnnouncement goes with the arrival of a post.
func (tx *tx) awaitAnnouncement(a *arrival) {
	if a.target.Owner != "" && a.target.Charter.Policy.Audience == target.Anyone {
		if _, read := tx.board().Public(a.item.Entry.Target); !read.IsZero() && tx.bulletins().Posted(a.item.Entry.Header, a.id) {
			tx.changes.Unannounced = true
		}
	}
}

// withdrawAnnouncement goes with the removal of one.
func (tx *tx) withdrawAnnouncement(h target.Header) {
	if tx.bulletins().Removed(h, func() bool { return spots.Any(tx.Tx, messageKey(h.Target, h.Pointer.TISM)) }) {
		tx.changes.Bulletins = true
	}
}

// ReadBulletins runs f on a snapshot of the log of announcements.
func ReadBulletins[R any](s *Store, f func(bulletinbook.Book) R) (R, error) {
	return read(s, func(tx *tx) (R, error) { return f(tx.bulletins()), nil })
}

// Unannounced returns the oldest posts that wait for their announcements.
func (s *Store) Unannounced(limit int) ([]wire.PublicPost, error) {
	return read(s, func(tx *tx) (posts []wire.PublicPost, _ error) {
		for _, id := range tx.bulletins().Waiting(limit) {
			e, _ := entries.Get(tx.Tx, id[:])
			t, _ := targets.Get(tx.Tx, e.Entry.Target[:])
			post := wire.PublicPost{Item: tx.item(e.Entry), Charter: t.Charter, Owner: t.Owner.At(tx.domain)}
			_, post.Read = tx.board().Public(e.Entry.Target)
			posts = append(posts, post)
		}
		return wire.Fit(posts, func(p wire.PublicPost) int64 { return p.Item.Weight() + 3*targetWeight }), nil
	})
}

// Announcement returns the one of a post without its attributes and ID, and with no
// name unless the post stands in a public target.
func (s *Store) Announcement(id target.EntryID) (wire.Announcement, error) {
	return read(s, func(tx *tx) (a wire.Announcement, _ error) {
		if e, _ := entries.Get(tx.Tx, id[:]); len(e.Entry.Box) > 0 {
			a = wire.Announcement{Name: wire.OpenName{Domain: tx.domain}, Target: e.Entry.Target, TISM: e.Entry.Pointer.TISM, Time: tx.now}
			a.Name.Name, _ = tx.board().Public(a.Target)
		}
		return a, nil
	})
}

// Announce adds the announcements of posts that wait for them.
type Announce []bulletinbook.Draft

//nolint:unparam // The results are those of every [Command].
func (c Announce) apply(tx *tx) (wire.Nothing, error) {
	for _, draft := range c {
		if tx.bulletins().Announce(draft) {
			tx.changes.Bulletins = true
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

func (c TakeBulletins) apply(tx *tx) (wire.BulletinCursor, error) {
	if taken := tx.bulletins().Taken(c.From); taken != c.After {
		return taken, nil
	}
	if tx.spare <= 0 {
		return 0, wire.DiskFull.Errorf("the disk of %s is full", tx.domain)
	}
	if tx.bulletins().Take(c.From, c.Records, c.Next) {
		tx.changes.Bulletins = true
	}
	return c.Next, nil
}
