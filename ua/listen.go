package ua

import (
	"context"

	"example.org/ums/ua/internal/talk"
)

// Listener hears what happens in all conversations, with Next. Close it.
type Listener = talk.Listener

// Mark is a listener's place. It is opaque, and good on one device only.
type Mark = talk.Mark

// Event is something that a listener hears, in the conversation In.
type Event = talk.Event

// EventKind says which of an event's fields are set. Pass over any that you do not know.
type EventKind = talk.Kind

// Events that a mark brings again.
const (
	// Posted: Post has come, or the user has made it. What they import or save is no event.
	Posted EventKind = talk.Posted
	// Withdrawn: the post with Post.ID was retracted, has expired, or was deleted or moved
	// out of the conversation. The listener may never have heard it.
	Withdrawn EventKind = talk.Withdrawn
	// Settled: the user's own Post has failed or, with a person, been delivered; see its
	// Status and Reason. Its Text is only the start. In a target, Posted means delivered.
	Settled EventKind = talk.Settled
	// Invited follows the Posted of private mail from Who with an invite in it, for
	// [Agent.InviteIn]. Text is their name for the target, if they gave one.
	Invited EventKind = talk.Invited
	// Requested: mail from a stranger, who claims to be Who, is in Requests. In is empty.
	Requested EventKind = talk.Requested
)

// Events that say how things differ from when the listener began, or last heard. Ask
// [Agent.Conversations] and [Agent.Members] after beginning, for how they stand.
const (
	// TopicSet: Who, the owner, has made Text the topic.
	TopicSet EventKind = talk.TopicSet
	// Joined and Left: Who is another member, with a verified key.
	Joined EventKind = talk.Joined
	Left   EventKind = talk.Left
	// Kicked: Who, who may be the user, was left out of a rotation.
	Kicked EventKind = talk.Kicked
	// Gained: the user has made or joined a target, or is back in one. Text is its topic.
	// All the posts that it already had follow as Posted.
	Gained EventKind = talk.Gained
	// Lost: the user has left a target, or it was destroyed.
	Lost EventKind = talk.Lost
)

// ErrListenerClosed is what Next returns after Close.
var ErrListenerClosed = talk.ErrClosed

// Listen returns a listener that hears each post after a mark once, in order of
// arrival, which keeps the order of each sender. The zero mark is the present. Posts
// of live targets are heard too, but no mark brings them again.
//
// Events come as the agent syncs, so keep [Agent.Run] running. The context bounds only
// this call.
func (a *Agent) Listen(ctx context.Context, since Mark) (*Listener, error) {
	return a.talk.Listen(ctx, since)
}

// Resume is Listen from the mark that is kept on this device under a label, such as
// "irc"; a new label starts from the present. Once events have been passed on, give
// Keep what Mark returned after them. After a crash the last few may come again, and
// none is skipped. If listeners share a label, the last to keep a mark counts.
func (a *Agent) Resume(ctx context.Context, label string) (*Listener, error) {
	return a.talk.Resume(ctx, label)
}
