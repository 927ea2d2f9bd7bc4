// Package speed runs ums beside the servers that it replaces, all with their default
// settings, and prints how they compare. It has only benchmarks; see docs/speed.md.
package speed
