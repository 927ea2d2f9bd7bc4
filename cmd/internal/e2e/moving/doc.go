// Package moving tests an account's move between real servers.
package moving
