// Package install tests what is released: the .deb, installed in a directory of its
// own, and operated as docs/operating.md says.
package install
