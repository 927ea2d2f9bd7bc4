package ua

import (
	"context"
	"math"
	"strings"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/compose"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/talk"
)

// Conversation is a shared target that the user reads, or their private mail with one
// person. Every method that takes a conversation takes its Name, in any letter case.
//
// A target's has its posts, wherever the user has filed them short of Trash and Junk,
// and never a private copy that they have put in its folder. A person's has what came
// from them or went to them, while it is in Inbox, Sent or Archive, or in the folder of
// the user's mailbox that it came to. That includes [Unsigned] mail which only claims
// their address. Nothing in Requests or Refused is in any; see [Agent.Requests].
type Conversation struct {
	// Name is the target's, which never has an @, or the person's address.
	Name string
	// Target is nil for a person.
	Target *Target
	// Topic is the target's.
	Topic  string
	Unread int
	// Last is the time of the latest post, or zero.
	Last time.Time
}

// Post is a message in a conversation.
type Post = talk.Post

// Line is something to say.
type Line = talk.Line

// Span selects posts of a conversation. Its zero value selects the latest 100.
type Span = talk.Span

// Point is an end of a span: a time, or a post.
type Point = talk.Point

// The bounds on the bytes of a post's text, the lines of one Say, and a page of History.
const (
	MaxText  = talk.MaxText
	MaxLines = talk.MaxLines
	MaxPage  = talk.MaxPage
)

// Conversations returns the user's targets by name, and then people, latest first.
func (a *Agent) Conversations() ([]Conversation, error) { return a.LatestConversations(math.MaxInt) }

// LatestConversations is [Agent.Conversations] with only so many people, at a cost that
// follows that number.
func (a *Agent) LatestConversations(people int) ([]Conversation, error) {
	all, err := viewFull(a, func(s session) (all []Conversation, _ error) {
		for _, o := range talk.Outlines(s.Tx, people) {
			c := Conversation{Name: o.String(), Unread: o.Unread, Last: o.Last}
			if !o.Name.Personal() {
				c.Target = new(s.describeTarget(o.Target))
				c.Topic = c.Target.Topic
			}
			all = append(all, c)
		}
		return all, nil
	})
	for i := 0; i < len(all) && all[i].Target != nil && err == nil; i++ {
		all[i].Last, err = a.talk.Last(all[i].Name, all[i].Last)
	}
	return all, err
}

// UnreadIn counts the unread posts of one conversation.
func (a *Agent) UnreadIn(in string) (int, error) {
	return viewFull(a, func(s session) (int, error) {
		venue, err := talk.Find(s.Tx, in)
		return talk.OutlineOf(s.Tx, venue).Unread, err
	})
}

// Requests counts the messages from strangers that wait in the folder of that name.
func (a *Agent) Requests() (int, error) {
	return viewFull(a, func(s session) (int, error) { return s.Count(shelf.Requests), nil })
}

// History returns a page of a conversation as of the last sync, oldest first, at a
// cost that follows the page. All devices have posts in the same order, which keeps
// that of each sender. Any address has a history, if an empty one; another name that is
// no conversation gives [wire.NotFound].
//
// It fetches no body, so a large message may be Cut to its preview, and show no
// attachments. [Agent.Post] has the rest.
func (a *Agent) History(ctx context.Context, in string, span Span) ([]Post, error) {
	return a.talk.History(ctx, in, span)
}

// Post returns one post of a conversation, and fetches its body if need be.
func (a *Agent) Post(ctx context.Context, in string, id tism.ID) (Post, error) {
	return a.talk.Source.Whole(ctx, in, id)
}

// FindMessageID returns the message with a Message-ID, given with or without its
// brackets, or [wire.NotFound]. Anyone can claim any, so it prefers one in the
// conversation that is named, if one is, and then the first that came. The result may be
// in any folder but Refused.
func (a *Agent) FindMessageID(identifier, in string) (tism.ID, error) {
	identifier = strings.TrimSuffix(strings.TrimPrefix(identifier, "<"), ">")
	return viewFull(a, func(s session) (tism.ID, error) {
		preferred, _ := talk.Find(s.Tx, in)
		if m, ok := s.Identified(identifier, preferred.Name); ok {
			return m.ID, nil
		}
		return tism.ID{}, wire.NotFound.Errorf("you have no message with the Message-ID %.250q", identifier)
	})
}

// MarkRead flags posts of a conversation as [Seen], on all of the user's devices. A
// page costs them one small record, so mark many at a time.
func (a *Agent) MarkRead(in string, posts ...tism.ID) error {
	return a.updateFull(func(s session) error {
		venue, err := talk.Find(s.Tx, in)
		if err == nil {
			s.MarkRead(venue.Name, posts)
		}
		return err
	})
}

// Say posts each line as a plain text, in order and in one commit, or fails and posts
// none. They are durable when it returns, and each post's Status says where: with the
// user's server, or, if that is out of reach, in the outbox as [wire.Local]. One that
// has been refused already is [wire.Failed], with a Reason. A later failure is a
// [Settled] event. Lines to a live target reach those who listen, or Say fails.
//
// Listeners hear the lines too, as Own and with the same IDs, and may do so before Say
// returns: in a target once its home has them, and with a person at once. Their Time
// there is a few microseconds later.
func (a *Agent) Say(ctx context.Context, in string, lines ...Line) ([]Post, error) {
	venue, err := a.talk.Find(in)
	if err != nil {
		return nil, err
	}
	script, err := viewFull(a, func(s session) ([]compose.Line, error) { return talk.Script(s.Tx, venue, lines) })
	if err != nil || len(lines) == 0 {
		return nil, err
	}
	if posts, err := a.talk.Hasten(ctx, a.strategy, venue, lines, script); err != nil || posts != nil {
		return posts, err
	}
	sent, err := a.send(ctx, a.composer().Lines(in, script))
	if err != nil {
		return nil, err
	}
	posts := make([]Post, len(sent))
	for i, each := range sent {
		posts[i] = a.talk.Said(venue, each.ID, lines[i])
		posts[i].Status = each.Status()
		for _, d := range each.Deliveries {
			if d.Status == posts[i].Status {
				posts[i].Reason = d.Reason
			}
		}
	}
	return posts, nil
}
