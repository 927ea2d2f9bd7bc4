package desk

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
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
	_, err := d.say(ctx, place, line)
	return err
}

// say also returns the message that a refused line has left in Sent, if any.
func (d *Desk) say(ctx context.Context, place Place, line ua.Line) (refused tism.ID, _ error) {
	if len(line.Text) > ua.MaxText {
		sent, err := d.sayAtLength(ctx, place, line)
		if err == nil && sent.Err() != nil {
			return sent.ID, sent.Err()
		}
		return refused, err
	}
	posts, err := d.Agent.Say(ctx, place.Name, line)
	if err != nil {
		return refused, err
	}
	switch p := posts[0]; {
	case p.Status == wire.Failed:
		return p.ID, p.Reason
	case p.Unstored:
		d.keepLive(p)
	case place.Kind == Shared:
		d.mu.Lock()
		defer d.mu.Unlock()
		d.said = append(d.said[max(len(d.said)+1-maxSaid, 0):], p)
	}
	return refused, nil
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

// Undelivered returns the user's posts to a shared target that are on their way or have
// failed, oldest first.
func (d *Desk) Undelivered(place Place) ([]Post, error) {
	loose, err := d.loose(place)
	return slices.DeleteFunc(loose, func(p Post) bool { return p.Unstored || p.Status == wire.Delivered }), err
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

// Barred says why the user cannot post there, or nothing if they can.
func (l Listing) Barred() string {
	switch t := l.Target; {
	case t == nil:
	case t.Removed:
		return "you were removed"
	case t.Expired:
		return "it has expired"
	case t.Terms != nil && t.Terms.Phase != target.Open && !t.Rotating:
		return "it is closed"
	case !t.Rights.Post:
		return "you may only read"
	}
	return ""
}

// PostIn returns a post of a conversation, whether or not its history has it. The text
// may be only its start.
func (d *Desk) PostIn(ctx context.Context, place Place, id tism.ID) (Post, error) {
	loose, err := d.loose(place)
	if err != nil {
		return Post{}, err
	}
	if p, err := d.Find(id); err == nil && p.In == place.Name {
		return p, nil
	}
	if at := slices.IndexFunc(loose, func(p Post) bool { return p.ID == id }); at >= 0 {
		return loose[at], nil
	}
	p, err := d.Post(ctx, place.Name, id) // Find knows only the first conversation that has it.
	return fromConversation(p), err
}

// TakeBack retracts a post, stops one that is still on its way, or deletes one that has
// failed. Someone else's is taken only from the target in which it is shown.
func (d *Desk) TakeBack(ctx context.Context, p Post) error {
	defer d.forget(p.ID)
	// A line to one person is in their history at once, however far it has come.
	undelivered := p.Loose || !p.Shared && len(p.Sent.Deliveries) == 1
	switch status := p.Sent.Status(); {
	case p.Unstored:
		return errors.New("a live post cannot be taken back")
	case undelivered && status == wire.Failed:
		return d.Remove(p.ID)
	case undelivered && !status.Settled():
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
	var only string
	if p.Shared && !p.Own {
		only = p.In
	}
	sent, err := d.RetractFrom(ctx, p.ID, only)
	return cmp.Or(err, sent.Err())
}
