package ua

import (
	"context"
	"slices"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// OpenInvite returns the invite of an open target, for [Agent.Accept]. NAME is a
// colleague's target, and NAME@DOMAIN a public one anywhere.
func (a *Agent) OpenInvite(ctx context.Context, name string) (_ target.Invite, err error) {
	domain := a.self.Domain()
	name, at, elsewhere := strings.Cut(name, "@")
	if elsewhere {
		if domain, err = keys.ParseDomain(at); err != nil {
			return target.Invite{}, err
		}
	}
	return a.device.Seek(ctx, name, domain)
}

// OpenNames returns the names of the organisation's open targets, folded and in order.
// It stops at 4,096.
func (a *Agent) OpenNames(ctx context.Context) (all []string, _ error) {
	const most = 4096
	for after := ""; len(all) < most; after = all[len(all)-1] {
		page, err := wire.OpenNames.Call(ctx, a.device.Home, after)
		if err != nil {
			return nil, err
		}
		if all = append(all, page...); len(page) < wire.MaxItems {
			break
		}
	}
	slices.Sort(all)
	return all, nil
}
