// Package targets makes, joins and runs targets.
package targets

import "example.org/ums/gateways/web/internal/user"

// Add adds the pages.
func Add(*user.Site) {}
