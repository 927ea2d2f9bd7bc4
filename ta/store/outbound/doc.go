// Package outbound has the store's commands and look-ups for posts on their way out: the
// queues for other agents and for the internet, and the bodies that stay in custody afterwards.
// A sender asks [DueFor] or [DueMailFor], tries, and records the result with [Conclude].
package outbound
