// Package content shows what is inside a message, and serves its parts.
package content

import "example.org/ums/gateways/web/internal/user"

// Add adds the pages.
func Add(*user.Site) {}
