// Package reports reads what the operator watches of a store: its totals, the state of its
// queues, and the [Trace] of one message. It changes nothing, and never waits for the writer.
package reports
