package talk

import (
	"cmp"
	"crypto/rand"
	"errors"
	"slices"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/desk"
)

// reach is how many lines a page has on each side of its position.
const reach = 60

// The words that the fields "new" and "at" take in place of a post.
const (
	noRule      = "none"
	firstUnread = "unread"
)

// chat is the page of a room, a live target or a person. Its address may have:
//
//	at      the post to open at
//	around  the position to show
//	new     the first post that was unread when the visit began; with it and no position, the end is shown
//	reply   the post to answer
type chat struct {
	Head  head
	Lines []line
	// Source is the address at which the script finds the same lines and rule again.
	Source string
	// Earlier and Later are empty where there is no more.
	Earlier, Later, End, FirstUnread string
	// Gone says that the post to open at is not here.
	Gone bool
	// Fresh has the unread posts among the lines.
	Fresh     []string
	Answering *line
	// Token makes a form that is sent twice post once.
	Token string
}

var chatView = page.NewView[chat](templates, "chat.html", "parts.html")

// opening is where a chat is shown.
type opening struct {
	around desk.Anchor
	// rule is the post that the rule for what is new stands above, and sought the one that was asked for.
	rule, sought tism.ID
	gone         bool
}

func (v visit) opening() (o opening, err error) {
	o.around = v.position("around")
	if v.Field("new") != "" {
		o.rule, _ = tism.ParseID(v.Field("new"))
		return o, nil
	}
	var first desk.Anchor
	if v.Field("at") == firstUnread {
		first, err = v.Desk.FirstUnread(v.Context(), v.Place, desk.Earliest)
	} else if v.Unread > 0 {
		first, err = v.Desk.RecentUnread(v.Place)
	}
	if o.rule = first.ID; err != nil {
		return o, err
	}
	if id, err := tism.ParseID(v.Field("at")); err == nil {
		p, err := v.Desk.PostIn(v.Context(), v.Place, id)
		if o.gone = errors.Is(err, wire.NotFound); !o.gone {
			o.around, o.sought = p.Anchor(), id
			return o, err
		}
	}
	o.around = cmp.Or(o.around, first)
	return o, nil
}

func showChat(v visit) error {
	o, err := v.opening()
	if err != nil {
		return err
	}
	w, err := v.Desk.Window(v.Context(), v.Place, o.around, reach)
	if err != nil {
		return err
	}
	rule := noRule
	if o.rule != (tism.ID{}) {
		rule = o.rule.String()
	}
	at := func(around desk.Anchor, query ...string) string {
		return v.address(link.Talk(""), append(query, "around", spell(around), "new", rule)...)
	}
	c := chat{
		Head: v.head(), Lines: v.lines(w.Posts, o), Source: at(o.around), End: at(desk.Anchor{}),
		FirstUnread: v.address(link.Talk(""), "at", firstUnread), Gone: o.gone, Token: rand.Text(),
	}
	c.Head.Present, c.Head.Here = v.address("/talk/present"), c.Source
	for i, p := range w.Posts {
		if p.Unread {
			c.Fresh = append(c.Fresh, p.ID.String())
		}
		if v.Barred() == "" && !c.Lines[i].Failed {
			c.Lines[i].Reply = at(o.around, "reply", p.ID.String())
		}
	}
	if i := slices.IndexFunc(c.Lines, func(l line) bool { return l.ID == v.Field("reply") }); i >= 0 {
		c.Answering = &c.Lines[i]
	}
	if last := len(w.Posts) - 1; last >= 0 {
		if w.Older {
			c.Earlier = at(w.Posts[0].Anchor()) + "#m-" + c.Lines[0].ID
		}
		if w.Newer {
			c.Later = at(w.Posts[last].Anchor()) + "#m-" + c.Lines[last].ID
		}
	}
	return chatView.Show(v.Visit.Visit, v.pageHead(), c)
}
