package ua

import (
	"cmp"
	"context"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/hooks"
	"example.org/ums/ua/internal/replica"
)

// Site returns where the server of a target's owner is on the web, if it is, and the
// name by which that server knows the target if it is open. An empty name asks
// about the user's own server.
func (a *Agent) Site(ctx context.Context, name string) (_ wire.Site, openName string, err error) {
	domain := a.self.Domain()
	if name != "" {
		openName, err = viewFull(a, func(s session) (string, error) {
			t, err := s.findTarget(name)
			if err != nil {
				return "", err
			}
			title := s.PresentTitle(t)
			if !t.Owns() {
				domain = cmp.Or(s.Present(title.Owner).Domain(), t.Home)
			}
			return replica.Fold(title.Name), nil
		})
	}
	if err != nil {
		return "", "", err
	}
	site, err := wire.WebSite.Call(ctx, a.device.Home, domain)
	if err == nil && site != "" {
		err = site.Check()
	}
	return site, openName, err
}

// Hook describes a webhook: its Target, its Label, when it was Created, and whether
// [RevokeAndRotate] has made it Void.
type Hook = hooks.Hook

// HookAddress returns the address that readers see on the posts of a hook.
func HookAddress(h Hook) keys.Address { return hooks.From(h.Label) }

// AddHook lets whoever has the token post to one of the user's targets, through
// the user's server. The token is not kept. An empty label has one chosen.
func (a *Agent) AddHook(ctx context.Context, name, label string) (_ Hook, token keys.Password, _ error) {
	t, err := viewFull(a, func(s session) (replica.Held, error) { return s.findOwned(name, "adding a hook to") })
	if err != nil {
		return Hook{}, "", err
	}
	return hooks.Add(ctx, a.device, t, label)
}

// Hooks returns the user's webhooks, by target and label.
func (a *Agent) Hooks() ([]Hook, error) {
	return viewFull(a, func(s session) ([]Hook, error) { return hooks.All(s.Tx), nil })
}

// RemoveHook voids a webhook's token at once. No key of its target changes.
func (a *Agent) RemoveHook(ctx context.Context, h Hook) error {
	return hooks.Remove(ctx, a.device, h.ID)
}
