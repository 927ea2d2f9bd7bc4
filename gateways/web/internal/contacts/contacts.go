// Package contacts shows people and their keys.
package contacts

import "example.org/ums/gateways/web/internal/user"

// Add adds the pages.
func Add(*user.Site) {}
