package desk

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
)

// Kind is what sort of place one is. They are listed in this order.
type Kind int

// The kinds.
const (
	Folder Kind = iota
	Shared
	Person
)

// Place is somewhere that has posts.
type Place struct {
	Kind Kind
	Name string
}

// The folders that are listed even if they are empty.
var (
	Inbox    = Place{Folder, string(ua.Inbox)}
	Requests = Place{Folder, string(ua.Requests)}
)

// conversation returns the place that the agent knows by a conversation's name.
func conversation(name string) Place {
	if strings.Contains(name, "@") {
		return Place{Person, name}
	}
	return Place{Shared, name}
}

// Listing is how a place stands.
type Listing struct {
	Place
	Unread int
	Topic  string
	// Target is set for a shared one.
	Target *ua.Target
}

// Facts returns what someone should know before they write there.
func (l Listing) Facts() (facts []string) {
	t := l.Target
	if t == nil {
		return nil
	}
	add := func(holds bool, fact string) {
		if holds {
			facts = append(facts, fact)
		}
	}
	add(t.MailingList != "", fmt.Sprintf("readable by the gateway, which mails it to the subscribers of %s", t.MailingList))
	if t.Terms != nil {
		add(t.Terms.Audience == target.Colleagues, "open to the organisation")
		add(t.Terms.Audience == target.Anyone, "public")
		add(t.Terms.Phase != target.Open && !t.Rotating && !t.Removed, "closed")
	}
	add(t.Removed, "you were removed")
	add(t.Rotating && !t.Removed, "waiting for its new keys")
	add(t.Expired, "expired")
	add(!t.Rights.Post, "you may only read")
	add(t.Kind == target.Live, "live: nothing is stored")
	return facts
}

// Listings returns the places that have anything to show, and one more in any case.
func (d *Desk) Listings(also Place) ([]Listing, error) {
	all, err := d.everywhere()
	all = slices.DeleteFunc(all, func(l listed) bool { return l.empty && !slices.Contains([]Place{Inbox, Requests, also}, l.Place) })
	listings := make([]Listing, len(all))
	for i, l := range all {
		listings[i] = l.Listing
	}
	if also.Kind == Person && !slices.ContainsFunc(listings, func(l Listing) bool { return l.Place == also }) {
		listings = append(listings, Listing{Place: also})
	}
	return listings, err
}

type listed struct {
	Listing
	empty bool
}

func (d *Desk) everywhere() (all []listed, _ error) {
	conversations, err := d.Conversations()
	if err != nil {
		return nil, err
	}
	folders, err := d.Folders()
	if err != nil {
		return nil, err
	}
	for _, f := range folders {
		l := listed{Listing{Place: Place{Folder, string(f.Name)}, Unread: f.Unseen}, f.Messages == 0}
		if slices.Contains([]ua.Folder{ua.Sent, ua.Drafts, ua.Trash, ua.Junk, ua.Refused}, f.Name) {
			l.Unread = 0 // Nothing there asks to be read.
		}
		if !slices.ContainsFunc(conversations, func(c ua.Conversation) bool { return c.Target != nil && strings.EqualFold(c.Name, l.Name) }) {
			all = append(all, l)
		}
	}
	for _, c := range conversations {
		if ua.IsWatch(c.Name) {
			continue // Its folder has the alerts of all watches.
		}
		for _, p := range d.heardIn(c.Name) {
			if p.Unread {
				c.Unread++
			}
		}
		all = append(all, listed{Listing: Listing{conversation(c.Name), c.Unread, c.Topic, c.Target}})
	}
	return all, nil
}

func (d *Desk) unreadIn(place Place) (int, error) {
	all, err := d.everywhere()
	if at := slices.IndexFunc(all, func(l listed) bool { return l.Place == place }); at >= 0 {
		return all[at].Unread, nil
	}
	return 0, err
}

// Locate returns the place with a name, in any letter case, after a sync if need be.
// Any address has one. A person can also be named without their domain, if that is clear.
func (d *Desk) Locate(ctx context.Context, name string) (Place, error) {
	place, err := d.locate(ctx, name)
	if errors.Is(err, wire.NotFound) && d.Sync(ctx) == nil {
		return d.locate(ctx, name)
	}
	return place, err
}

func (d *Desk) locate(ctx context.Context, name string) (Place, error) {
	all, err := d.everywhere()
	if err != nil {
		return Place{}, err
	}
	var namesakes []Place
	for _, l := range all {
		if strings.EqualFold(l.Name, name) {
			return l.Place, nil
		} else if user, _, _ := strings.Cut(l.Name, "@"); strings.EqualFold(user, name) {
			namesakes = append(namesakes, l.Place)
		}
	}
	switch {
	case strings.Contains(name, "@"):
		_, err := d.History(ctx, name, ua.Span{Limit: 1})
		return Place{Person, strings.ToLower(name)}, err
	case len(namesakes) == 1:
		return namesakes[0], nil
	case len(namesakes) > 1:
		return Place{}, fmt.Errorf("%q could be %s or %s; give the whole address", name, namesakes[0].Name, namesakes[1].Name)
	}
	return Place{}, wire.NotFound.Errorf("you have no target or folder called %.80q; give a whole address to write to someone new", name)
}
