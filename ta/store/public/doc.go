// Package public has the store's commands and look-ups for open targets: the invites that
// [Publish] keeps under names, the posts that anyone may [Browse], and their announcements.
package public
