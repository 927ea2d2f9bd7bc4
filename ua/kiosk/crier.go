package kiosk

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/tism/filter"
)

// Announce reads each new post of a server's public targets, of every kind, and
// tells the server what to announce of it. It returns when ctx ends.
func Announce(ctx context.Context, operator wire.Caller, log *slog.Logger) {
	k := New(operator)
	// Each post is read once, so only signers are worth remembering.
	k.heads.room, k.glances.room = 0, 0
	for ctx.Err() == nil {
		if err := k.announce(ctx); err != nil && ctx.Err() == nil {
			log.Warn("cannot announce public posts; trying again", "error", err)
			select {
			case <-ctx.Done():
			case <-time.After(time.Second):
			}
		}
	}
}

func (k *Kiosk) announce(ctx context.Context) error {
	posts, err := wire.Unannounced.Call(ctx, k.operator, wire.Nothing{})
	if err != nil || len(posts) == 0 {
		return err
	}
	digested := make([]wire.Digested, len(posts))
	var readers errgroup.Group
	readers.SetLimit(4)
	for i, post := range posts {
		readers.Go(func() (err error) {
			digested[i].Entry = post.Item.Entry.ID()
			digested[i].Attrs, err = k.describe(ctx, post)
			return err
		})
	}
	if err := readers.Wait(); err != nil {
		return err
	}
	_, err = wire.Announce.Call(ctx, k.operator, digested)
	return err
}

// describe returns no attributes for what a member would not be shown.
func (k *Kiosk) describe(ctx context.Context, public wire.PublicPost) (filter.Attrs, error) {
	p, h := k.unlock(public)
	if h == nil {
		return nil, nil
	}
	v := verdicts{}
	if err := k.judge(ctx, []*head{h}, v); err != nil || v.forged(h) {
		return nil, err
	}
	_, contents := p.glance(ctx, []*head{h})
	if len(contents) == 0 {
		return nil, nil
	}
	post := p.show(h, v, contents[0])
	return filter.Attrs{
		"kind": filter.String(string(p.Title.Kind)), "from": field(string(post.From.Address)), "subject": field(post.Subject),
		"date": filter.Time(post.Written), "size": filter.Int(h.Size), "text": filter.String(gist(post.Text)),
	}, nil
}

// unlock returns no head for a notice, or for a post that does not open.
func (k *Kiosk) unlock(post wire.PublicPost) (*Publication, *head) {
	access, err := target.Unlock(post.Charter.Descriptor, target.Secrets{Read: post.Read})
	if err != nil {
		return nil, nil
	}
	title, err := access.OpenTitle(post.Charter.Policy.Title)
	if err != nil {
		return nil, nil
	}
	return &Publication{Title: title, Owner: post.Owner, kiosk: k}, k.open(access, post.Item)
}

// field bounds a text of a head, which its author may have made of any length.
func field(text string) filter.Value { return filter.String(cut(text, tism.MaxField)) }

// gist fits a text into an announcement. Of a long one it keeps the start, and then
// each further word once, so that a watch for words finds nearly any post.
func gist(text string) string {
	if text = strings.ToValidUTF8(text, "\uFFFD"); len(text) <= wire.MaxAnnouncedText {
		return text
	}
	start := cut(text, wire.MaxAnnouncedText/4)
	var kept strings.Builder
	kept.WriteString(start)
	seen := map[string]bool{}
	// From the last space, so that the word which was cut is kept whole.
	for word := range strings.FieldsSeq(text[strings.LastIndexAny(start, " \n")+1:]) {
		if !seen[word] && kept.Len()+len(word) < wire.MaxAnnouncedText {
			seen[word] = true
			kept.WriteString(" " + word)
		}
	}
	return kept.String()
}

func cut(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}
