package watch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/tism/filter"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/index"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/internal/replica"
)

// crowd is the size of the folder at which alerts of announcements wait. Anyone can
// make those, and must not be able to fill the user's quota.
const crowd = 10_000

var errCrowded = fmt.Errorf("the folder alerts has %d messages, so those from public targets wait; delete some, and narrow your watches", crowd)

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
	if len(all) == 0 {
		return err
	}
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
	if err != nil {
		return err
	}
	return share(ctx, d)
}

// readPage files the alerts of one page, and only then moves its watches past it.
func readPage(ctx context.Context, d *device.Device, some []reader, sieve []filter.Filter) (wire.BulletinPage, error) {
	after := some[0].at
	page, err := wire.Bulletins.Call(ctx, d.Home, wire.BulletinRequest{After: after, Sieve: sieve})
	if err != nil || page.Next <= after {
		return page, err
	}
	var hits []hit
	for _, a := range page.Announcements {
		hits = append(hits, hitsOf(a, some)...)
	}
	var due []alert
	for i := 0; i < len(some) && page.Missed; i++ {
		due = append(due, some[i].gap())
	}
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

// gap returns the alert for announcements that were dropped unread. It is named after
// the place that all devices know of, so they make the same one, and one a day at most.
func (r reader) gap() alert {
	return alert{
		watch: r.saved, about: fmt.Sprintf("gap-%d", r.agreed), subject: "This watch may have missed public posts",
		lines: []string{
			"Your server dropped some announcements before any of your devices had read them.",
			"It keeps them for 30 days, or for less while its log is full. Your own targets have lost nothing.",
		},
	}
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

// postedAt returns when a message was sealed or, if that is not just before, when it
// was announced: it may have waited to be sent, be passed on, or come from a slow clock.
func postedAt(a wire.Announcement) tism.Time {
	const announcing = 10 * time.Second
	if sealed := a.TISM.Time(); a.Time.Sub(sealed) < announcing {
		return min(sealed, a.Time)
	}
	return a.Time
}

// wanted leaves out the authors whose posts a watch would pass over if the user received them.
func (h hit) wanted(s device.Tx) bool {
	from := keys.Address(h.text(attrFrom))
	return s.Standing(from) != people.Blocked && (!s.Self.Is(from) || h.watch.searches())
}

// alert has only what a list shows, since only those who read a target hear that a post is retracted.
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
		watch: h.watch, about: h.TISM.String(),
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
