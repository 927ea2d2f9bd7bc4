package tables

import (
	"bytes"
	"cmp"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/target"
)

// Changes says who should hear of a commit.
type Changes struct {
	// Accounts have new events to sync, other than entries. Readers has those that
	// follow each target with new entries.
	Accounts []keys.Name
	Readers  map[target.ID][]keys.Name
	// Destinations have posts in the queue that are due.
	Destinations []Destination
	// Targets have new entries or a new policy. Policies has those of them with
	// a new policy, a new part for this agent, or their final list.
	Targets, Policies []target.ID
	// Entries are the new ones, in order.
	Entries []Arrived
	// Names are those of open targets that may have changed, come or gone.
	Names []string
	// Lists says that the gateway has new work for a mailing list.
	Lists bool
	// Unannounced says that a public post waits for its announcement, and Bulletins
	// that the log of announcements has grown.
	Unannounced, Bulletins bool
}

// Distinct returns them without repeats.
func (c Changes) Distinct() Changes {
	slices.Sort(c.Accounts)
	slices.SortFunc(c.Destinations, func(a, b Destination) int { return cmp.Compare(a.String(), b.String()) })
	c.Accounts, c.Destinations = slices.Compact(c.Accounts), slices.Compact(c.Destinations)
	c.Targets, c.Policies = distinctIDs(append(c.Targets, c.Policies...)), distinctIDs(c.Policies)
	return c
}

func distinctIDs(ids []target.ID) []target.ID {
	slices.SortFunc(ids, func(a, b target.ID) int { return bytes.Compare(a[:], b[:]) })
	return slices.Compact(ids)
}

// Arrived is an entry that a commit has added to a list.
type Arrived struct {
	Target target.ID
	Entry  target.EntryID
	// From is the agent that it was copied from, if it was.
	From keys.Domain
	// Origin is the agent that it says it was posted at, if it does.
	Origin keys.Domain
	// Large is set if it names a large body that it does not hold.
	Large bool
}
