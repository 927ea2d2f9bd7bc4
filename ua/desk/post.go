package desk

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"

	"example.org/ums/internal/linktext"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// Post is a message, as any place shows it. One from a folder has only the start of
// its text, and In is empty if no conversation has it.
type Post struct {
	ua.Post
	// Folder is set on one from a folder or a search.
	Folder ua.Folder
	// To and Sent are set on what the user has sent.
	To   []string
	Sent ua.Outgoing
	// Answers is its parent.
	Answers *Post
	// Shared says that it is in a shared target, and Loose that no history has it.
	Shared, Loose bool
}

func fromConversation(p ua.Post) Post {
	post := Post{Post: p, Shared: conversation(p.In).Kind == Shared, Loose: p.Unstored}
	if p.Status != "" {
		post.Sent = ua.Outgoing{ID: p.ID, Deliveries: []ua.Delivery{{Message: p.ID, To: p.In, Status: p.Status, Reason: p.Reason}}}
	}
	return post
}

// fromFolder returns a row's post, with its time in the folder.
func (d *Desk) fromFolder(r ua.Row) Post {
	return Post{
		Post: ua.Post{
			ID: r.ID, In: r.In, Time: r.Posted, From: r.From, Trust: r.Trust, Via: r.Via, ViaTrust: r.ViaTrust, Own: r.From == d.Address() && r.Trust == ua.Verified,
			Origin: r.Origin, Carriage: r.Carriage, Subject: r.Subject, Text: r.Preview, Parent: r.Parent, Unread: !r.Has(ua.Seen),
		},
		Folder: r.Folder, To: r.To, Sent: r.Sent, Shared: r.In != "" && conversation(r.In).Kind == Shared,
	}
}

// placed returns a row's post, with its time in [Post.Place].
func (d *Desk) placed(r ua.Row) Post {
	p := d.fromFolder(r)
	if r.In != "" {
		p.Time = r.Said
	}
	return p
}

// Find returns one message, with its time in [Post.Place].
func (d *Desk) Find(id tism.ID) (Post, error) {
	rows, err := d.Describe(id)
	if len(rows) == 0 {
		return Post{}, cmp.Or[error](err, wire.NotFound.Errorf("that message is no longer here"))
	}
	return d.placed(rows[0]), nil
}

// relate gives posts their parents.
func (d *Desk) relate(posts []Post) error {
	var wanted []tism.ID
	known := map[tism.ID]Post{}
	for _, p := range posts {
		known[p.ID] = p
	}
	for _, p := range posts {
		if _, here := known[p.Parent]; !here && p.Parent != (tism.ID{}) {
			wanted = append(wanted, p.Parent)
		}
	}
	rows, err := d.Describe(wanted...)
	for _, r := range rows {
		known[r.ID] = d.placed(r)
	}
	for i, p := range posts {
		if parent, ok := known[p.Parent]; ok {
			posts[i].Answers = &parent
		}
	}
	return err
}

// Place returns its conversation, or else its folder.
func (p Post) Place() Place {
	if p.In == "" {
		return Place{Folder, string(p.Folder)}
	}
	return conversation(p.In)
}

// Sender returns whom the user has it from.
func (p Post) Sender() keys.Address { return cmp.Or(p.Via, p.From) }

// HasInvite reports whether its text has an invite, or the start of one.
func (p Post) HasInvite() bool { return strings.Contains(p.Text, string(linktext.Invite)) }

// WithoutInvite returns its text, with each invite cut short: one is long, and
// a key which whoever sees the screen could use.
func (p Post) WithoutInvite() string { return linktext.Conceal(linktext.Invite, p.Text) }

// Anchor is a position among a place's posts, which outlasts the post that it names.
type Anchor struct {
	Time tism.Time
	ID   tism.ID
}

// The positions before and after all posts.
var (
	Earliest = Anchor{Time: math.MinInt64}
	Latest   = Anchor{Time: math.MaxInt64}
)

// Anchor returns the post's position.
func (p Post) Anchor() Anchor { return anchorAt(p.Point()) }

func anchorAt(p ua.Point) Anchor { return Anchor{tism.At(p.Time), p.ID} }

func (a Anchor) compare(b Anchor) int {
	return cmp.Or(cmp.Compare(a.Time, b.Time), bytes.Compare(a.ID[:], b.ID[:]))
}

// After reports whether it is later than another.
func (a Anchor) After(b Anchor) bool { return a.compare(b) > 0 }

// point returns the anchor as the agent takes it, which is zero for either end.
func (a Anchor) point() ua.Point {
	if a.ID == (tism.ID{}) {
		return ua.Point{}
	}
	return ua.Point{Time: a.Time.Std(), ID: a.ID}
}

// inOrder sorts posts, and leaves the first of any that are the same message.
func inOrder(posts []Post) []Post {
	had := map[tism.ID]bool{}
	posts = slices.DeleteFunc(posts, func(p Post) bool { defer func() { had[p.ID] = true }(); return had[p.ID] })
	slices.SortFunc(posts, func(a, b Post) int { return a.Anchor().compare(b.Anchor()) })
	return posts
}
