// Package replica is a device's copy of its user's targets: their keys, their
// lists and TISMs, and the changes that the target agent has yet to confirm.
//
// It is the lowest of four layers over one transaction on the cache. Package
// people adds who is trusted, package shelf where mail is filed, and package
// outbox what is on its way. None of them uses the network.
//
// Values in the cache are sealed. Its keys hold only IDs, which the target agent
// knows too, and blinded names.
package replica
