// Package explore finds public targets, asks and watches.
package explore

import "example.org/ums/gateways/web/internal/user"

// Add adds the pages.
func Add(*user.Site) {}
