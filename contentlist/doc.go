// Package contentlist keeps an ordered set of IDs, and finds how two such sets
// differ at a cost that follows the difference, not their size.
//
// [Open] a [List] on the storage of one transaction, change it, and
// [List.Flush] it. To compare two lists, one side calls [Reconcile] and the
// other passes each message to [List.Answer], which keeps no state.
//
// A list is a binary trie over the bits of its IDs, and each node holds the
// hashes of its children. The shape, the stored bytes and the hash all depend
// on the set alone. The hash of any interval comes from the two paths to its
// ends, so comparing never scans a list. A round trip carries at most
// [MaxMessage] bytes each way and narrows a difference about 400-fold.
//
// docs/content-lists.md gives the formats.
package contentlist
