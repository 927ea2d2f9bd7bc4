package ta

import (
	"maps"
	"slices"
)

// Operations returns the names in the table of requests, in order.
func (a *Agent) Operations() []string { return slices.Sorted(maps.Keys(a.routes)) }
