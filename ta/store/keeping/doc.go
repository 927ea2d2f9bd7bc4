// Package keeping has the store's commands and look-ups for a target's policies, and for the
// part that they give this agent: home, former home or stand-in. A policy comes from its owner
// by [Enact] and from a peer by [Heed], and [Duties] lists the targets that then leave work to do.
package keeping
