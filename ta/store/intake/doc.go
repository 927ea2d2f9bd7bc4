// Package intake has the store's commands by which a post first comes in: from a device by
// [Submit] or [Speak], from a peer by [Deliver], and from the gateway or an import by [Admit].
// Webhooks and notes, which end in an Admit, are here too. A large body comes first, under a [Lease].
package intake
