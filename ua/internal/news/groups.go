// Package news shows a user's shared targets as newsgroups and their posts as
// articles (RFC 5536), and takes in the articles that a newsreader posts. Package
// spool has their numbers, and package present their bytes.
package news

import (
	"cmp"
	"slices"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/spool"
)

// Group is a shared target that the user reads, and that stores its posts.
type Group struct {
	Name string
	// Description is its topic, if it has one, and so a stranger's text.
	Description string
	// Posts says that the user's posts are taken. Moderated marks a digest, whose
	// owner gets those of anyone else by mail.
	Posts, Moderated bool
	// Count is exact, once it is joined. With no articles, High is below Low (RFC 3977
	// section 6.1.1.2).
	Count     int
	Low, High spool.Number
	// Since is when this device first showed it, and zero until it is joined.
	Since time.Time

	id   spool.Group
	held replica.Held
}

func spoolOf(s device.Tx) spool.Tx { return spool.Tx{Tx: s.Tx.Tx.Tx} }

func groupOf(t replica.Held) spool.Group { return spool.Group(shelf.IDOf(t.Title.Name)) }

// roll is all of a user's groups, without their counts.
type roll []Group

func rollOf(s device.Tx) roll { return rollAmong(s, s.Named()).withAlerts(s) }

// rollAround returns the groups that list a message, at a cost that no others add to.
func rollAround(s device.Tx, message tism.ID) roll {
	if r, _ := spoolOf(s).Record(message); slices.ContainsFunc(r.Places, func(p spool.Placing) bool { return p.Group == shelf.Alerts }) {
		return rollOf(s)
	}
	var heads []replica.Held
	for _, l := range s.Listings(message) {
		if t, ok := s.Head(l.Target); ok && t.Title.Name != "" && !s.HasLeft(t.ID) {
			heads = append(heads, t)
		}
	}
	return rollAmong(s, heads)
}

func rollAmong(s device.Tx, targets []replica.Held) (all roll) {
	for _, t := range targets {
		if _, twin := all.withID(groupOf(t)); !twin && isGroup(t) {
			all = append(all, describe(t, s.PresentTitle(t).Topic, s.Place(t.ID, t.Home).Home, takesPosts(s, t)))
		}
	}
	return all
}

// linksOf returns every target in the chain of each group.
func linksOf(s device.Tx) map[spool.Group][]target.ID {
	links := map[spool.Group][]target.ID{}
	for _, t := range s.Links() {
		links[groupOf(t)] = append(links[groupOf(t)], t.ID)
	}
	return links
}

func isGroup(t replica.Held) bool { return t.Shared() && t.Reads() && !t.Descriptor.Unstored }

// describe returns a target as a group, without its counts.
func describe(t replica.Held, topic string, home keys.Domain, posts bool) Group {
	return Group{
		Name: groupName(t.Title.Name), Description: cmp.Or(topic, string(t.Title.Kind)+" at "+string(home)),
		Posts: posts, Moderated: t.Title.Kind == target.Digest, id: groupOf(t), held: t,
	}
}

func takesPosts(s device.Tx, t replica.Held) bool {
	charter, known := s.Charter(t.ID)
	open := !known || charter.Policy.Phase == target.Open || s.PresentTitle(t).Rotating && !s.Dismissed(t.ID)
	return t.Posts() && open && !t.Descriptor.Expires.Passed(s.Now)
}

func (all roll) find(match func(Group) bool) (Group, bool) {
	if at := slices.IndexFunc(all, match); at >= 0 {
		return all[at], true
	}
	return Group{}, false
}

func (all roll) withID(id spool.Group) (Group, bool) {
	return all.find(func(g Group) bool { return g.id == id })
}

func (all roll) named(name string) (Group, error) {
	folded := replica.Fold(name)
	g, ok := all.find(func(g Group) bool { return replica.Fold(g.Name) == folded })
	if !ok {
		return g, noGroup(name)
	}
	return g, nil
}

func noGroup(name string) error {
	return wire.NotFound.Errorf("you have no newsgroup %.80q; LIST shows yours", name)
}

// Groups returns all of the user's. It first numbers the posts of any that is new.
func Groups(d *device.Device) ([]Group, error) {
	for {
		var unfilled []Group
		all, err := device.ViewFull(d, func(s device.Tx) ([]Group, error) {
			all := rollOf(s)
			for i := range all {
				if !all[i].count(spoolOf(s)) {
					unfilled = append(unfilled, all[i])
				}
			}
			return all, nil
		})
		if err != nil || len(unfilled) == 0 {
			return all, err
		}
		if err := fill(d, unfilled); err != nil {
			return nil, err
		}
	}
}

// FindGroup returns one.
func FindGroup(d *device.Device, name string) (Group, error) {
	all, err := Groups(d)
	if err != nil {
		return Group{}, err
	}
	return roll(all).named(name)
}

// count fills in the group's numbers, and reports whether they cover every post.
func (g *Group) count(s spool.Tx) bool {
	l, _ := s.Ledger(g.id)
	g.Count, g.Low, g.High, g.Since = l.Count, l.Next, l.Next-1, l.Begun.Std()
	for first := range s.Articles(g.id, spool.Range{To: spool.MaxNumber}) {
		g.Low = first.Number
		break
	}
	return l.Filled
}
