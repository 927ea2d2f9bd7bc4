package ua

import (
	"context"

	"example.org/ums/ua/internal/named"
)

// Leave takes someone else's target, and its messages, from all of the user's
// devices. Those that the user has moved to another folder become their own, and
// it returns how many those are. An invite leads back in.
func (a *Agent) Leave(ctx context.Context, name string) (kept int, _ error) {
	return named.Leave(ctx, a.device, name)
}

// DestroyTarget deletes one of the user's targets, with all its messages, from
// every replica and member, and frees its name. It keeps what Leave would.
func (a *Agent) DestroyTarget(ctx context.Context, name string) (kept int, _ error) {
	return named.Destroy(ctx, a.device, name)
}
