package ua

import (
	"context"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/replica"
)

// Holds reports whether the device has the secrets of a target.
func (a *Agent) Holds(id target.ID) bool {
	held, _ := peek(a, func(s session) bool { _, ok := s.Held(id); return ok })
	return held
}

// Unposted returns the first of the posts that the device has for its agent.
func (a *Agent) Unposted() (items []target.Item) {
	a.device.Warn(a.apply(func(s session) {
		errand, _ := s.NextErrand(replica.Round{})
		for _, post := range errand.Posts {
			items = append(items, post.Item)
		}
	}))
	return items
}

// OnlyReplaceKeys is RevokeAndRotate on a device that dies after the agent's commit.
func (a *Agent) OnlyReplaceKeys(ctx context.Context, name string, phrase keys.Phrase) error {
	_, err := a.replaceKeys(ctx, name, phrase.Root())
	return err
}

// Renewal returns the request for the next generation under a phrase.
func (a *Agent) Renewal(phrase keys.Phrase) (wire.Renewal, error) {
	next, identity := phrase.Root().Account(a.self.Generation() + 1)
	return view(a, func(s session) (wire.Renewal, error) { return s.Renewal(a.self.Account, next, identity) })
}
