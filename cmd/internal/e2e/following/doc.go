// Package following tests what everyone else sees of a move, against real servers.
package following
