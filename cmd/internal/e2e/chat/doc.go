// Package chat tests the IRC gateway of umsd and of `ums bridge`, as real processes
// on loopback. ii and weechat judge it, since our own client would share our misreadings.
//
// A test that lacks a program is skipped, and fails if CI is set.
package chat
