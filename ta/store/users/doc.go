// Package users has the store's commands and look-ups for accounts: their devices, join
// links, generations of keys, addresses, aliases and passwords, and their being disabled.
// An account starts with [AddAccount] and [Redeem], or with [AddHosted].
package users
