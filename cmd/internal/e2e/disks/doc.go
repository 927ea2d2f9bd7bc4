// Package disks tests real servers on disks that lose power, fail, fill up and
// flip bytes.
package disks
