// Package nodes tests the ports of a cluster's nodes, as clients, a load balancer and
// the operator meet them.
package nodes
