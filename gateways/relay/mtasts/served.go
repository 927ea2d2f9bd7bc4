package mtasts

import (
	"context"

	"example.org/ums/keys"
)

// Served returns the policy that a domain's site serves now, whatever DNS announces.
// It neither reads nor changes what a [Cache] keeps.
func Served(ctx context.Context, config Config, domain keys.Domain) (Policy, error) {
	return NewCache(config).fetch(ctx, domain)
}
