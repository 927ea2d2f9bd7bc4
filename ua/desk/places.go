package desk

import (
	"context"
	"errors"
	"fmt"
	"math"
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
	// Mailbox says that a folder is that of a target, such as a pager, and so gets mail of its own.
	Mailbox bool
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
func (d *Desk) Listings(also Place) ([]Listing, error) { return d.listings(also, math.MaxInt) }

// LatestListings is Listings with at most so many people, at a cost that follows that number.
func (d *Desk) LatestListings(people int) ([]Listing, error) { return d.listings(Place{}, people) }

func (d *Desk) listings(also Place, people int) ([]Listing, error) {
	all, err := d.everywhere(people)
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

func (d *Desk) everywhere(people int) (all []listed, _ error) {
	conversations, err := d.LatestConversations(people)
	if err != nil {
		return nil, err
	}
	folders, err := d.Folders()
	if err != nil {
		return nil, err
	}
	for _, f := range folders {
		l := listed{Listing{Place: Place{Folder, string(f.Name)}, Unread: f.Unseen, Mailbox: f.OfTarget()}, f.Messages == 0}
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
		all = append(all, listed{Listing: Listing{Place: conversation(c.Name), Unread: c.Unread + d.unheard(c.Name), Topic: c.Topic, Target: c.Target}})
	}
	return all, nil
}

// unheard counts the unread posts of a live target.
func (d *Desk) unheard(name string) (unread int) {
	for _, p := range d.heardIn(name) {
		if p.Unread {
			unread++
		}
	}
	return unread
}

// unreadIn counts the stored unread posts of a place, of which one that is gone has none.
func (d *Desk) unreadIn(place Place) (unread int, err error) {
	if place.Kind == Folder {
		var f ua.FolderInfo
		f, err = d.Folder(ua.Folder(place.Name))
		unread = f.Unseen
	} else {
		unread, err = d.UnreadIn(place.Name)
	}
	if errors.Is(err, wire.NotFound) {
		return 0, nil
	}
	return unread, err
}

// Filed returns a row's post, with its time in the folder.
func (d *Desk) Filed(r ua.Row) Post { return d.fromFolder(r) }

// Last returns the latest post of a place, if it has any.
func (d *Desk) Last(ctx context.Context, place Place) (_ Post, ok bool, _ error) {
	if heard := d.heardIn(place.Name); place.Kind == Shared && len(heard) > 0 {
		return fromConversation(heard[len(heard)-1]), true, nil
	}
	posts, err := d.page(ctx, place, Latest, true, 1)
	if len(posts) == 0 {
		return Post{}, false, err
	}
	return posts[0], true, err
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
	people := math.MaxInt
	if strings.Contains(name, "@") {
		people = 0 // It needs no search among them.
	}
	all, err := d.everywhere(people)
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
