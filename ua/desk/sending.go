package desk

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

const (
	// maxSaid bounds the posts that are remembered until they come back.
	maxSaid = 200
	// roundTrip is how long a post that is no longer under way is expected back.
	roundTrip = time.Minute
)

// Say posts a line, as mail if it is too long for anything else. It fails only if the
// line will not arrive, and nothing but the user can try again.
func (d *Desk) Say(ctx context.Context, place Place, line ua.Line) error {
	if len(line.Text) > ua.MaxText {
		sent, err := d.sayAtLength(ctx, place, line)
		return cmp.Or(err, sent.Err())
	}
	posts, err := d.Agent.Say(ctx, place.Name, line)
	if err != nil {
		return err
	}
	switch p := posts[0]; {
	case p.Status == wire.Failed:
		return p.Reason
	case p.Unstored:
		d.keepLive(p)
	case place.Kind == Shared:
		d.mu.Lock()
		defer d.mu.Unlock()
		d.said = append(d.said[max(len(d.said)+1-maxSaid, 0):], p)
	}
	return nil
}

func (d *Desk) sayAtLength(ctx context.Context, place Place, line ua.Line) (ua.Outgoing, error) {
	text := strings.NewReader(line.Text)
	if place.Kind == Shared && line.Parent != (tism.ID{}) {
		return d.ReplyIn(ctx, line.Parent, place.Name, ua.Draft{Text: text})
	}
	return d.Send(ctx, ua.Draft{To: []string{place.Name}, Text: text})
}

func (d *Desk) forget(id tism.ID) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.said = slices.DeleteFunc(d.said, func(p ua.Post) bool { return p.ID == id })
}

// loose returns the posts of a place that its history lacks: a live target's, and the
// user's own until they have come back.
func (d *Desk) loose(place Place) (posts []Post, _ error) {
	if place.Kind != Shared {
		return nil, nil
	}
	d.mu.Lock()
	said := slices.DeleteFunc(slices.Clone(d.said), func(p ua.Post) bool { return p.In != place.Name })
	d.mu.Unlock()
	underway, err := d.Underway(place.Name)
	for _, p := range said {
		if at := slices.IndexFunc(underway, func(u ua.Post) bool { return u.ID == p.ID }); at >= 0 {
			underway[at].Text, underway[at].Parent = p.Text, p.Parent
		} else if p.Status, p.Reason = wire.Delivered, nil; time.Since(p.Time) < roundTrip {
			underway = append(underway, p)
		}
	}
	for _, p := range slices.Concat(underway, d.heardIn(place.Name)) {
		post := fromConversation(p)
		post.Loose = true
		posts = append(posts, post)
	}
	return posts, err
}

// Original is the message that a mail answers, and is zero for a new one.
type Original struct {
	ID tism.ID
	// All sends the answer to everyone whom it names.
	All bool
	// In is the target where the answer must go, even if the message came as private mail too.
	In string
}

// Mail sends a draft.
func (d *Desk) Mail(ctx context.Context, draft ua.Draft, answers Original) (ua.Outgoing, error) {
	switch {
	case answers == Original{}:
		return d.Send(ctx, draft)
	case answers.In != "":
		return d.ReplyIn(ctx, answers.ID, answers.In, draft)
	case answers.All:
		return d.ReplyAll(ctx, answers.ID, draft)
	}
	return d.Reply(ctx, answers.ID, draft)
}

// TakeBack retracts a post, stops one that is still on its way, or deletes one that has failed.
func (d *Desk) TakeBack(ctx context.Context, p Post) error {
	defer d.forget(p.ID)
	switch {
	case p.Unstored:
		return errors.New("a live post cannot be taken back")
	case p.Loose && p.Status == wire.Failed:
		return d.Remove(p.ID)
	case p.Loose && !p.Status.Settled():
		sent, err := d.Cancel(ctx, p.ID.String())
		if err == nil && sent.Status() != wire.Failed {
			err = errors.New("it was too late to stop it; retract it once it is delivered")
		}
		return err
	case p.Loose: // It is delivered, and must first come back.
		if err := d.Sync(ctx); err != nil {
			return err
		}
	}
	sent, err := d.Retract(ctx, p.ID)
	return cmp.Or(err, sent.Err())
}

// Recipients returns those in a list with commas, or with spaces between addresses.
func Recipients(list string) (all []string) {
	for part := range strings.SplitSeq(list, ",") {
		words := strings.FieldsFunc(part, unicode.IsSpace)
		if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(word, "@") }) {
			words = []string{strings.TrimSpace(part)} // It is a name, or has one.
		}
		all = append(all, words...)
	}
	return all
}
