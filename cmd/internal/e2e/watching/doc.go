// Package watching tests watches on the public targets of a tree of real servers.
package watching
