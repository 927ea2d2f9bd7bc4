package ua

import (
	"context"
	"strings"

	"example.org/ums/keys"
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
