// Package mail lists mail and everything else, and shows threads.
package mail

import "example.org/ums/gateways/web/internal/user"

// Add adds the pages.
func Add(*user.Site) {}
