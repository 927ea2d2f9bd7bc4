package ta

import (
	"cmp"
	"context"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store/public"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// SetSite tells users and other servers where this one is on the web.
func (a *Agent) SetSite(site wire.Site) { a.site.Store(&site) }

func (a *Agent) webSite(ctx context.Context, from caller, domain keys.Domain) (wire.Site, error) {
	if err := domain.Check(); err != nil {
		return "", wire.Invalid.Wrap(err)
	}
	switch pass, err := a.elsewhere(from, domain); {
	case err != nil:
		return "", err
	case pass:
		return peers.Ask(ctx, a.peers, domain, wire.WebSite, domain)
	}
	return *cmp.Or(a.site.Load(), new(wire.Site)), nil
}

func (a *Agent) exhibit(_ context.Context, _ caller, request wire.ExhibitRequest) (wire.Exhibited, error) {
	if err := wire.CheckOpenName(request.Name); err != nil {
		return wire.Exhibited{}, err
	}
	return public.Exhibit(a.store, request)
}

func (a *Agent) browse(_ context.Context, _ caller, request wire.BrowseRequest) (wire.Browsed, error) {
	if request.Limit < 1 {
		return wire.Browsed{}, wire.Invalid.Errorf("a limit must be above zero")
	}
	if err := cmp.Or(wire.CheckOpenName(request.Name), checkCount(len(request.Links)), checkCount(request.Limit)); err != nil {
		return wire.Browsed{}, err
	}
	return public.Browse(a.store, request)
}

// asReader lets the operator fetch what is sealed in a target as one of its readers
// here would, and so from wherever its bodies are.
func asReader[Q, R any](a *Agent, of func(Q) target.ID, handle func(context.Context, caller, Q) (R, error)) func(context.Context, caller, Q) (R, error) {
	return func(ctx context.Context, from caller, request Q) (none R, err error) {
		if from.role == operator {
			if from.device.Account, err = public.AnyReader(a.store, of(request)); err != nil {
				return none, err
			}
		}
		return handle(ctx, from, request)
	}
}
