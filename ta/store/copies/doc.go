// Package copies has the store's commands and look-ups for what replicas pass to each other.
// [Take] and [Merge] add entries that another list has, [Attach] adds their large bodies, and
// [LeaseCache] and [RenewLists] keep a copy of a foreign target in the cache.
package copies
