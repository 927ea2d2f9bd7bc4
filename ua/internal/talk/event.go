package talk

import (
	"strings"

	"example.org/ums/internal/linktext"
	"example.org/ums/keys"
)

// Kind is what an event says. Package ua documents them.
type Kind string

// The kinds.
const (
	Posted    Kind = "posted"
	Withdrawn Kind = "withdrawn"
	Settled   Kind = "settled"
	Invited   Kind = "invited"
	Requested Kind = "requested"
	TopicSet  Kind = "topic set"
	Joined    Kind = "joined"
	Left      Kind = "left"
	Kicked    Kind = "kicked"
	Gained    Kind = "gained"
	Lost      Kind = "lost"
)

// Event is something that a listener hears. Its kind says which fields are set.
type Event struct {
	Kind Kind
	// In names the conversation.
	In   string
	Post Post
	Who  keys.Address
	// Text is a stranger's: escape it.
	Text string
}

// InvitationTo begins the subject of mail that brings an invite.
const InvitationTo = "Invitation to "

// invitationIn returns the event that follows a private post with an invite in it.
func invitationIn(e Event) (Event, bool) {
	if e.Kind != Posted || e.Post.Own || !strings.Contains(e.In, "@") {
		return Event{}, false
	}
	_, ok := linktext.Find(linktext.Invite, e.Post.Text)
	if name, said := strings.CutPrefix(e.Post.Subject, InvitationTo); said {
		e.Text = name
	}
	e.Kind, e.Who = Invited, keys.Address(e.In)
	return e, ok
}
