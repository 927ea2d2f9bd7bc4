// Package backup tests backup, restore and compact with real processes, and that
// the programs still read what an earlier version stored.
package backup
