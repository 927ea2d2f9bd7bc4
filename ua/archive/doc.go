// Package archive moves mail between ums and the places where other programs keep
// it: mbox files, Maildirs, single messages, directories of those, and IMAP servers.
//
// [Import] reads one into an [Importer], and never changes it. [Export] writes a
// directory that Import reads back with the same bytes, folders, flags and dates.
// Either can be stopped at any point and repeated, and adds nothing twice.
package archive
