package status

import (
	"fmt"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ta/wire"
)

// routingLines says what the router holds, and what has crossed each link.
func routingLines(r wire.Routing) (lines []string) {
	if r.Sessions > 0 || r.Own != (wire.FilterCounts{}) {
		lines = append(lines, cli.Field("Router", fmt.Sprintf("%s; %s", cli.Count(r.Sessions, "session"), spellFilters(r.Own))))
	}
	for _, link := range r.Links {
		filters := "no longer a neighbour"
		if link.Up {
			filters = fmt.Sprintf("gave %s; was given %s", spellFilters(link.Held), cli.Count(link.Passed, "filter"))
		}
		if link.Greedy {
			filters += "; asks for everything"
		}
		lines = append(lines,
			cli.Field("Neighbour", fmt.Sprintf("%s: %s", link.Domain, filters)),
			cli.Field("  Traffic", fmt.Sprintf("events: %d sent, %d taken; queries: %d sent, %d taken", link.Sent.Events, link.Taken.Events, link.Sent.Queries, link.Taken.Queries)))
	}
	return lines
}

func spellFilters(c wire.FilterCounts) string {
	return fmt.Sprintf("%s, %s, %d standing", cli.Count(c.Subscriptions, "subscription"), cli.Count(c.Offers, "offer"), c.Standing)
}
