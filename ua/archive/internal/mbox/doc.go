// Package mbox reads the dialects of mbox (RFC 4155), and writes mboxrd.
//
// [Scan] finds each [Entry] of a file without holding any message in memory.
// A [Writer] puts a few fields in front of each message, for its flags and what
// the format cannot say. Scan takes them off again, so the bytes come back exact.
package mbox
