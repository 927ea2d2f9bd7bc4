// Package talk shows the conversations in shared targets, and with people.
package talk

import "example.org/ums/gateways/web/internal/user"

// Add adds the pages.
func Add(*user.Site) {}
