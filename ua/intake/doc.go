// Package intake puts mail that someone else wrote straight into targets at the
// user's own server: mail from the internet, from a mail client, or from an archive.
//
// A [Porter] seals a message into a [Parcel] and has the server admit posts of
// it. An [Importer] does that for many messages, so that a repeat adds none twice.
// Neither needs more than a target's post key, and neither writes plaintext to disk.
package intake
