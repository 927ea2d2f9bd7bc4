// Package index finds messages by their text, and keeps a [Card] of each.
//
// [Add] and [Remove] only take note of a message. [Index.Step] does the work
// later, a batch at a time, and [Index.Search] does what is left of it.
//
// Text is folded, so that case, Unicode form and line wraps do not count, and cut
// into grams of two or three characters. Each batch makes a segment, which lists
// the messages that have each gram. Neighbouring segments are merged up to a
// bounded size. A search looks up its grams in each segment, and then reads the
// messages that have them all, so its results are exact.
//
// Two things always hold:
//
//   - The keys of its tables are message IDs and counters. Grams are only in
//     values, which are sealed, and cut into pages of one size.
//   - Every message either waits, or has a record and is in a segment. Work is done
//     between transactions and checked again on commit, so any number of
//     processes can share it, and any can die.
package index
