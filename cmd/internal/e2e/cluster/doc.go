// Package cluster wages the fault campaign on an organisation of three nodes, and measures
// what failing over and replication cost. docs/faults.md has the method.
package cluster
