// Package syntax reads and spells the values of header fields: quoted strings,
// comments, encoded words, parameters and dates. Where the standard library
// refuses a value for one flaw, it gives what the sender most likely meant.
package syntax
