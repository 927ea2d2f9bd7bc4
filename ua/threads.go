package ua

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/thread"
)

// Thread is what turning a mail thread into a target would share, and with whom.
type Thread struct {
	// Messages are in order, those that are left out among them.
	Messages []ThreadMessage
	// Invited are those whom the shared messages name openly. Uninvited are
	// others so named, who have no ums account or whom the user has blocked.
	Invited, Uninvited []string
	// Unnamed says that none of them names the user, who may have had a blind copy.
	Unnamed bool

	mail []thread.Mail
}

// ThreadMessage is one message of a [Thread].
type ThreadMessage struct {
	Message
	// LeftOut is set if it could give away a blind copy: nothing before it names
	// its author, who did not answer to all, or it answers such a message.
	LeftOut bool
	// Cleaned is set if a copy without its Bcc, and so unsigned, goes in its place.
	Cleaned bool
	// NewTo has those of the invited whom it was not openly sent to.
	NewTo []string
}

// Thread finds the thread that a message is in. It shares nothing.
func (a *Agent) Thread(ctx context.Context, id tism.ID) (Thread, error) {
	if a.SendOnly() {
		return Thread{}, ErrSendOnly
	}
	mail, people, err := thread.Find(ctx, a.device, id)
	if err != nil {
		return Thread{}, err
	}
	if len(people) > MaxRecipients {
		return Thread{}, wire.TooLarge.Errorf("the thread names %d people, and the limit is %d", len(people), MaxRecipients)
	}
	t := Thread{mail: mail, Unnamed: !slices.Contains(people, string(a.Address()))}
	for _, person := range slices.DeleteFunc(people, func(p string) bool { return p == string(a.Address()) }) {
		if ok, err := a.CanInvite(ctx, keys.Address(person)); err != nil {
			return Thread{}, fmt.Errorf("looking for %s: %w", person, err)
		} else if ok {
			t.Invited = append(t.Invited, person)
		} else {
			t.Uninvited = append(t.Uninvited, person)
		}
	}
	for _, each := range mail {
		m, err := a.Message(each.ID)
		if err != nil {
			return Thread{}, err
		}
		had := func(person string) bool {
			return !each.Shared || slices.Contains(each.From, person) || slices.Contains(each.To, person)
		}
		t.Messages = append(t.Messages, ThreadMessage{m, !each.Shared, each.Shared && each.Blind, slices.DeleteFunc(slices.Clone(t.Invited), had)})
	}
	return t, nil
}

// CanInvite reports whether someone has a ums account, and is not blocked. Ask it to keep
// an invite, which holds keys, from going out as ordinary mail.
func (a *Agent) CanInvite(ctx context.Context, person keys.Address) (bool, error) {
	blocked, err := peek(a, func(s session) bool { return s.Standing(person) == Blocked })
	if err != nil || blocked || person.Check() != nil {
		return false, err
	}
	if _, err = a.device.FindCard(ctx, person); errors.Is(err, wire.NotFound) || errors.Is(err, wire.NoAgent) {
		return false, nil
	}
	return err == nil, err
}

// ShareThread posts a thread's messages to one of the user's targets, by reference
// and in order, and then invites its people. With nobody to invite, the result is
// zero.
func (a *Agent) ShareThread(ctx context.Context, name string, t Thread) (invitation Outgoing, _ error) {
	to, err := viewFull(a, func(s session) (replica.Held, error) { return s.findTarget(name) })
	if err == nil && !to.Owns() {
		err = target.ErrNotOwner
	}
	if err == nil {
		err = a.device.DoChores(ctx)
	}
	if err == nil {
		err = thread.Post(ctx, a.device, to.Access, t.mail)
	}
	if err != nil || len(t.Invited) == 0 {
		return Outgoing{}, err
	}
	return a.SendInvite(ctx, name, target.Rights{}, t.Invited...)
}
