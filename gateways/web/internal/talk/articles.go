package talk

import (
	"context"
	"html/template"
	"slices"
	"strings"

	"example.org/ums/gateways/web/internal/content"
	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/marks"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/tism"
	"example.org/ums/ua/desk"
)

const (
	// A page has so many articles, and the first few of them whole.
	articlesShown = 10
	articlesWhole = 3
	// maxPreview bounds the bytes shown of the others.
	maxPreview = 400
)

// articles is the page of a blog or digest.
type articles struct {
	Head     head
	Underway []post
	Articles []article
	Pages    pages
}

type article struct {
	post
	Title string
	// Body is all of it. Without that, Preview is its start, and More says that it has more.
	Body       template.HTML
	Preview    string
	More       bool
	Invitation string
}

var articlesView = page.NewView[articles](templates, "articles.html", "parts.html")

func showArticles(v visit) error {
	before := v.position("before")
	w, err := v.Desk.Window(v.Context(), v.Place, before, articlesShown)
	if err != nil {
		return err
	}
	posts := slices.DeleteFunc(w.Posts, func(p desk.Post) bool { return p.Loose || before != desk.Anchor{} && !before.After(p.Anchor()) })
	a := articles{Head: v.head()}
	if w.Older && len(posts) > 0 {
		a.Pages.Older = v.address(link.Talk(""), "before", spell(posts[0].Anchor()))
	}
	if before != (desk.Anchor{}) {
		a.Pages.Latest = link.Talk(v.Name)
	} else if a.Underway, err = v.underway(); err != nil {
		return err
	}
	ctx, stop := context.WithTimeout(v.Context(), patience)
	defer stop()
	var read []tism.ID
	for _, p := range slices.Backward(posts) {
		shown := v.article(ctx, p, len(a.Articles) < articlesWhole)
		if a.Articles = append(a.Articles, shown); p.Unread && !shown.More && v.Deliberate() {
			read = append(read, p.ID)
		}
	}
	if len(read) > 0 {
		if err := v.Desk.MarkRead(v.Place, read...); err != nil {
			return err
		}
		a.Head.Unread = max(a.Head.Unread-len(read), 0)
	}
	return articlesView.Show(v.Visit.Visit, v.pageHead(), a)
}

// article gives a preview in place of a whole that is very large, or cannot be had
// before ctx ends.
func (v visit) article(ctx context.Context, p desk.Post, whole bool) article {
	a := article{post: v.post(p), Title: page.Shown(strings.TrimSpace(p.Subject))}
	a.Marks = marks.Of(p, v.Target).Full()
	if p.HasInvite() && !p.Own {
		a.Invitation = link.Invitation(p.ID)
	}
	if m, err := v.Desk.Message(p.ID); whole && err == nil && m.Size <= maxUnasked {
		bounded, request := *v.Visit, *v.Visit.Visit
		request.R, bounded.Visit = request.R.WithContext(ctx), &request
		if letter, err := content.Open(&bounded, p.ID); err == nil {
			a.Body = letter.Body
			return a
		}
	}
	text := page.Shown(p.Text)
	a.Preview = clip(text, maxPreview)
	a.More = a.Preview != text || p.Cut || len(p.Attachments) > 0
	return a
}
