// Package joining tests the commands that make the nodes of a cluster.
package joining
