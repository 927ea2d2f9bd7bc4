// Package filter is the language in which people say what they want or have:
//
//	author = "John Steinbeck" and price < 400 and (year >= 1930 or title contains "wrath")
//
// [Parse] reads a [Filter], and [Filter.Match] tries it on the [Attrs] of an
// event or a record. Text compares without regard to letter case, Unicode
// normal form or the curl of quotes, and integers and floats compare as numbers.
// A test on a missing attribute, or on one of another kind, is false.
//
// A router compares filters with each other: subscriptions by [Filter.Covers]
// and [Filter.Overlaps], queries and offers by [Filter.Reaches] and
// [Filter.Serves]. Each takes bounded time, and errs only on the side that
// costs traffic and loses nothing. An [Index] asks these questions of many
// filters at once, and a [Summary] turns records into offers.
package filter
