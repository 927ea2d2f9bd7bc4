// Package asking tests queries, offers and answers across a tree of real servers.
package asking
