// Package mailing has the store's commands for mailing lists. They join a [listbook.Book]
// to the address book, to its owner's quota and to the queue.
package mailing
