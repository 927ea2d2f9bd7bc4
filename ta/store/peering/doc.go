// Package peering has the store's commands and look-ups for other agents: where each is,
// which key speaks for it and on whose word, and the roll of the tree's members.
package peering
