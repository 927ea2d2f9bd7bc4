package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/tism/filter"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/index"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
)

// crowd is the size of the folder at which alerts of announcements wait. Anyone can
// make those, and must not be able to fill the user's quota.
const crowd = 10_000

var (
	errCrowded = fmt.Errorf("the folder alerts has %d messages, so those from public targets wait; delete some, and narrow your watches", crowd)
	errMissed  = errors.New("your server dropped some announcements before this device read them, so your watches may have missed public posts")
)

// cursors has one row: how far this device has read the server's log for each watch.
const cursors kv.Table[map[shelf.WatchID]wire.BulletinCursor] = "watch-cursors"

var only = kv.Key{0}

// endOfLog returns where a new watch can start reading. Without a quick answer that
// is the start, which is slower and gives the same alerts.
func endOfLog(ctx context.Context, d *device.Device) wire.BulletinCursor {
	const patience = 2 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	page, _ := wire.Bulletins.Call(ctx, d.Home, wire.BulletinRequest{Latest: true})
	return page.Next
}

// reader is a watch on announcements, and its place in the log.
type reader struct {
	saved
	at wire.BulletinCursor
}

func readers(s device.Tx) (all []reader) {
	read, _ := cursors.Get(s.DB, only)
	for _, w := range load(s) {
		if w.Reach != Private {
			all = append(all, reader{w, max(w.After, read[w.id])})
		}
	}
	return all
}

// advance moves some watches to a cursor, and forgets those that have been removed.
func advance(s device.Tx, some []reader, to wire.BulletinCursor) {
	read := map[shelf.WatchID]wire.BulletinCursor{}
	for _, r := range readers(s) {
		if read[r.id] = r.at; slices.ContainsFunc(some, func(moved reader) bool { return moved.id == r.id }) {
			read[r.id] = max(r.at, to)
		}
	}
	cursors.Put(s.DB, only, read)
}

// sieveOf returns the filters of some watches, if the server may know them all.
func sieveOf(all []reader) (sieve []filter.Filter) {
	for _, r := range all {
		if r.Reach != Public || r.Target != "" || r.Filter.IsZero() || len(all) > wire.MaxSieve {
			return nil
		}
		sieve = append(sieve, r.Filter)
	}
	return sieve
}

// alertAnnounced reads the server's log to its end. A page serves the watches that are
// at its start, and those go first that are furthest behind, so all soon read together.
func alertAnnounced(ctx context.Context, d *device.Device) error {
	all, err := device.Peek(d, readers)
	sieve := sieveOf(all)
	for err == nil && len(all) > 0 {
		slices.SortStableFunc(all, func(a, b reader) int { return cmp.Compare(a.at, b.at) })
		together := 1
		for together < len(all) && all[together].at == all[0].at {
			together++
		}
		var page wire.BulletinPage
		if page, err = readPage(ctx, d, all[:together], sieve); !page.More || page.Next <= all[0].at {
			all = all[together:]
			continue
		}
		for i := range together {
			all[i].at = page.Next
		}
	}
	return err
}

// readPage files the alerts of one page, and only then moves its watches past it.
func readPage(ctx context.Context, d *device.Device, some []reader, sieve []filter.Filter) (wire.BulletinPage, error) {
	after := some[0].at
	page, err := wire.Bulletins.Call(ctx, d.Home, wire.BulletinRequest{After: after, Sieve: sieve})
	if err != nil || page.Next <= after {
		return page, err
	}
	if page.Missed && after != 0 {
		d.Warn(errMissed)
	}
	var hits []hit
	for _, a := range page.Announcements {
		hits = append(hits, hitsOf(a, some)...)
	}
	var due []alert
	crowded, err := device.Peek(d, func(s device.Tx) bool {
		for _, h := range hits {
			if h.wanted(s) {
				due = append(due, h.alert(s))
			}
		}
		f, _ := s.AlertsFolder()
		return len(due) > 0 && s.Count(f.ID) >= crowd
	})
	if crowded {
		err = wire.Full.Wrap(errCrowded)
	}
	if err == nil {
		err = file(ctx, d, due)
	}
	if err != nil {
		return page, err
	}
	return page, d.Apply(func(s device.Tx) { advance(s, some, page.Next) })
}

// hit is an announcement that meets a watch.
type hit struct {
	wire.Announcement
	watch saved
}

func (h hit) text(attribute string) string { return h.Attrs[attribute].String() }

func hitsOf(a wire.Announcement, watches []reader) (hits []hit) {
	if a.Check() != nil {
		return nil
	}
	var words []string
	for _, w := range watches {
		words = append(words, w.Words...)
	}
	h := hit{Announcement: a}
	found := index.InTexts(words, h.text(attrSubject), h.text(attrFrom), h.text(attrText))
	for _, w := range watches {
		if h.watch = w.saved; postedAt(a) >= w.Since && (w.Target == "" || w.Target == replica.Fold(a.Label())) && w.meets(a.Attrs, found) {
			hits = append(hits, h)
		}
	}
	return hits
}

// postedAt returns when a message was sealed or, if it was posted much later, as in a
// digest, when it was announced.
func postedAt(a wire.Announcement) tism.Time {
	if sealed := a.TISM.Time(); a.Time.Sub(sealed) < time.Minute {
		return sealed
	}
	return a.Time
}

// wanted leaves out the authors whose posts a watch would pass over if the user received them.
func (h hit) wanted(s device.Tx) bool {
	from := keys.Address(h.text(attrFrom))
	return s.Standing(from) != people.Blocked && (!s.Self.Is(from) || h.watch.searches())
}

func (h hit) alert(s device.Tx) alert {
	next := "To join it: ums accept " + shellWord(h.Label())
	if t, held := s.Head(h.Target); held && t.Reads() && !s.HasLeft(t.ID) {
		next = fmt.Sprintf("To read it: ums read %.12s", h.TISM)
	}
	says := "an unverified announcement"
	if h.Verified {
		says = string(h.Name.Domain)
	}
	return alert{
		watch: h.watch, about: h.TISM, excerpt: h.text(attrText),
		subject: present.SubjectOf(tism.Summary{Subject: h.text(attrSubject), Preview: h.text(attrText)}),
		lines: []string{
			fmt.Sprintf("There is a new post in %s, which is public.", h.Label()), next,
			fmt.Sprintf("Its author is %s, says %s.", claimed(h.text(attrFrom)), says),
		},
	}
}

// claimed lets no more than an address through, so that an author cannot add to an alert's own words.
func claimed(from string) string {
	if keys.Address(from).Check() != nil {
		return "unnamed"
	}
	return from
}

// shellWord quotes a target's name if a shell would take it for more than a word.
func shellWord(label string) string {
	if strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789._-@") == "" && !strings.HasPrefix(label, "-") {
		return label
	}
	return "-- '" + strings.ReplaceAll(label, "'", `'\''`) + "'"
}
