// Package reading has the store's look-ups for those who read targets: a device's [Feed], a
// gateway's [Tail], and a replica's [List] and [Fetch]. [Follow] and [Unfollow] say what is in
// an account's feed.
package reading
