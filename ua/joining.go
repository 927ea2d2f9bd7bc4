package ua

import (
	"strings"

	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/talk"
)

// Joining is whether the user's chat clients keep a target open: it is Joined, or was
// last Parted at some time. It is zero until one has said.
type Joining = shelf.Joining

// Joining returns that of the target with a name.
func (a *Agent) Joining(name string) (Joining, error) {
	return viewFull(a, func(s session) (Joining, error) { return s.Joining(name), nil })
}

// SetJoined changes it for all of the user's devices. Their membership stays as it is,
// but they are not [Agent.Present] in a room that they have parted.
func (a *Agent) SetJoined(name string, joined bool) error {
	defer a.device.Away.Reappear()
	return a.updateFull(func(s session) error { s.SetJoined(name, joined); return nil })
}

// Invitations returns the verified mail, among the inbox's latest 5,000, that says it
// has an invite to a target of some name. It is oldest first, and for [Agent.InviteIn].
func (a *Agent) Invitations(name string) (found []Message, _ error) {
	const searched = 5000
	for m, err := range a.List(Inbox, searched) {
		if err != nil {
			return nil, err
		}
		to, invites := strings.CutPrefix(m.Subject, talk.InvitationTo)
		if invites && replica.Fold(to) == replica.Fold(name) && m.Trust == Verified && m.Via == "" {
			found = append(found, m)
		}
	}
	return found, nil
}
