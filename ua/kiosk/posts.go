package kiosk

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/people"
)

const (
	// PageSize is the most posts on a page.
	PageSize = 20
	// maxPageText is the amount of text after which a page ends early.
	maxPageText = 512 << 10
	// maxRounds bounds the requests for one page, which notices could draw out.
	maxRounds = 8
	// lookBack is how many earlier entries are searched for what a post answers.
	lookBack = 100
)

// Signer is someone whom a post names, and how far that can be believed.
type Signer struct {
	Address keys.Address
	Trust   people.Trust
}

// Post is one that stands. Its texts are a stranger's: escape them.
type Post struct {
	ID tism.ID
	// Written is by its author's word, and no later than Posted.
	Written, Posted time.Time
	// From is only a claim if it is unsigned. Via is zero unless someone else posted it.
	From, Via Signer
	// Hooked says that it came by a webhook of this server.
	Hooked  bool
	Subject string
	Preview string
	Content
	// Parent is the post that it answers, if that was found in the publication. What
	// was not may be private mail, so its Message-ID is kept back.
	Parent  tism.ID
	answers string
}

// Page is some posts, newest first.
type Page struct {
	Posts []Post
	// Older is where the next page starts, or zero if this is the last.
	Older target.EntryID
}

// Page returns the page that starts below an entry, or with zero the first.
func (p *Publication) Page(ctx context.Context, before target.EntryID) (Page, error) {
	page, v, text := Page{Older: before}, verdicts{}, 0
	var seen []*head
	for round := 0; round < maxRounds && len(page.Posts) < PageSize && text < maxPageText; round++ {
		heads, next, err := p.posts(ctx, wire.BrowseRequest{Before: page.Older, Limit: PageSize}, v)
		if err != nil {
			return Page{}, err
		}
		page.Older, seen = next, append(seen, heads...)
		heads, contents := p.glance(ctx, heads)
		for i, h := range heads {
			if len(page.Posts) == PageSize || text >= maxPageText {
				page.Older = heads[i-1].Entry
				break
			}
			if !slices.ContainsFunc(page.Posts, func(shown Post) bool { return shown.ID == h.TISM }) {
				page.Posts, text = append(page.Posts, p.show(h, v, contents[i])), text+len(contents[i].Text)
			}
		}
		if next == (target.EntryID{}) {
			break
		}
	}
	return page, p.thread(ctx, page.Posts, seen, v)
}

// Post returns one post, with all of its attachments unless ctx ends first.
func (p *Publication) Post(ctx context.Context, id tism.ID) (Post, error) {
	v := verdicts{}
	h, content, err := p.find(ctx, id, v)
	if err != nil {
		return Post{}, err
	}
	posts := []Post{p.show(h, v, content)}
	if err := p.thread(ctx, posts, []*head{h}, v); err != nil {
		return Post{}, err
	}
	if whole, err := p.kiosk.readThrough(ctx, h, content); err == nil {
		posts[0].Content = whole
	}
	return posts[0], nil
}

// posts is browse without what is forged.
func (p *Publication) posts(ctx context.Context, request wire.BrowseRequest, v verdicts) ([]*head, target.EntryID, error) {
	heads, next, err := p.browse(ctx, request)
	if err == nil {
		err = p.kiosk.judge(ctx, heads, v)
	}
	return slices.DeleteFunc(heads, v.forged), next, err
}

func (p *Publication) find(ctx context.Context, id tism.ID, v verdicts) (*head, Content, error) {
	const copies = 8
	absent := wire.NotFound.Errorf("there is no such post")
	if id == (tism.ID{}) {
		return nil, Content{}, absent
	}
	heads, _, err := p.posts(ctx, wire.BrowseRequest{Message: id, Limit: copies}, v)
	if err != nil {
		return nil, Content{}, err
	}
	heads, contents := p.glance(ctx, heads[:min(len(heads), 1)])
	if len(heads) == 0 {
		return nil, Content{}, absent
	}
	return heads[0], contents[0], nil
}

func (p *Publication) show(h *head, v verdicts, content Content) Post {
	post := Post{
		ID: h.TISM, Written: min(cmp.Or(h.Date, h.TISM.Time()), h.Entry.Time()).Std(), Posted: h.Entry.Time().Std(),
		From: Signer{h.Author.Address, v[h.Author]}, Subject: h.Subject, Preview: h.Preview, Content: content, answers: h.Parent,
	}
	// As in a member's listing, whoever seals another's words is named as passing them on.
	gateway := h.Sender.Address == wire.GatewayName.At(p.Owner.Domain()) && v[h.Sender] == people.Verified
	if h.Origin != "" {
		post.From, post.Hooked = Signer{keys.Address(h.From), people.Unsigned}, gateway && h.Origin == tism.Hook
	}
	if h.Origin != "" && !gateway || h.Sender.Address != h.Author.Address || h.Sender.Identity.Root != h.Author.Identity.Root {
		post.Via = Signer{h.Sender.Address, v[h.Sender]}
	}
	return post
}

// thread finds the parents of posts, among the heads seen and those just before.
func (p *Publication) thread(ctx context.Context, posts []Post, seen []*head, v verdicts) error {
	if !slices.ContainsFunc(posts, func(post Post) bool { return post.answers != "" }) {
		return nil
	}
	earlier, _, err := p.posts(ctx, wire.BrowseRequest{Before: seen[len(seen)-1].Entry, Limit: lookBack}, v)
	if err != nil {
		return err
	}
	// Anyone can claim a Message-ID, so the earliest has it, and none has one of text's.
	const textDomain = "@ums.invalid"
	named := map[string]tism.ID{}
	for _, h := range slices.Concat(seen, earlier) {
		if named[h.TISM.String()+textDomain] = h.TISM; h.MessageID != "" && !strings.HasSuffix(h.MessageID, textDomain) {
			named[h.MessageID] = h.TISM
		}
	}
	for i, post := range posts {
		if parent := named[post.answers]; parent != post.ID {
			posts[i].Parent = parent
		}
	}
	return nil
}
