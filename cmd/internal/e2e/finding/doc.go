// Package finding tests `ums find` and `--mirror auto` against a chain of real servers.
package finding
