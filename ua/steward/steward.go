// Package steward is what an operator is told of a server and does to it, in the same
// terms at a terminal and in a browser. Each function takes the agent's console.
package steward

import (
	"context"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"example.org/ums/ta/wire"
)

// Visit goes through a listing that comes in pages. See returns the place of what it is shown.
func Visit[P, T any](ctx context.Context, agent wire.Caller, op wire.Op[P, []T], see func(T) P) error {
	var after P
	for {
		page, err := op.Call(ctx, agent, after)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, thing := range page {
			after = see(thing)
		}
	}
}

// Fact is a line of a report.
type Fact struct{ Name, Value string }

func count(n int, thing string) string { return english.Plural(n, thing, "") }

func size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }
