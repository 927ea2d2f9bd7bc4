// Package settings has the account's devices, passwords and preferences.
package settings

import "example.org/ums/gateways/web/internal/user"

// Add adds the pages.
func Add(*user.Site) {}
