// Package volume is the file system behind a test disk. Names live in memory and
// content in plain files; beside both it keeps what the disk would hold if the
// power went now.
package volume

// Verb is what an [Order] asks for.
type Verb int

// The verbs are the methods of the test disk.
const (
	Report Verb = iota
	Sync
	PowerCut
	FailWrites
	FailSyncs
	Fill
	Heal
)

// Order is what a test asks of its disk.
type Order struct {
	Verb   Verb
	Outage Outage
	Free   int64
	// Survival is the chance that a change which is not durable outlasts a power cut.
	Survival float64
	Seed     uint64
}

// Answer follows the mounting, and each order.
type Answer struct {
	Error    string
	Failures int
}

// Outage is a run of failures, after some calls that pass.
type Outage struct{ Pass, Fail int }
