package ua

import (
	"context"

	"example.org/ums/tism/filter"
	"example.org/ums/ua/internal/routed"
)

// Publish sends an event to whoever subscribes to it now, anywhere in the tree of
// servers, and returns once the user's server has taken it. An event is public and
// names no author: the servers that route it can read it. None of them stores it.
func (a *Agent) Publish(ctx context.Context, attrs filter.Attrs) error {
	return routed.Publish(ctx, a.device, attrs)
}

// Events subscribes to the events that f matches. It calls ready once the whole tree
// routes them here, and then each for every one, until ctx ends or either fails. One
// publisher's events come in order, once each. It warns of outages and outlasts them;
// what is published during one is missed. Servers can read f.
func (a *Agent) Events(ctx context.Context, f filter.Filter, ready func() error, each func(filter.Attrs) error) error {
	return routed.Events(ctx, a.device, f, ready, each)
}
