package wire

import "example.org/ums/keys"

// Routing is what an agent's router holds now, and what has crossed its links since it started.
type Routing struct {
	Sessions int `cbor:"1,keyasint,omitempty" json:"sessions"`
	// Own has the filters of the agent's users.
	Own   FilterCounts `cbor:"2,keyasint" json:"own"`
	Links []RoutedLink `cbor:"3,keyasint,omitempty" json:"neighbours,omitempty"`
}

// RoutedLink is about an agent that is a neighbour, or has been.
type RoutedLink struct {
	Domain keys.Domain `cbor:"1,keyasint" json:"domain"`
	Up     bool        `cbor:"2,keyasint,omitempty" json:"up"`
	// Held has the filters that it gave, a long one counting for several. Passed is
	// the number that it was given.
	Held   FilterCounts `cbor:"3,keyasint" json:"held"`
	Passed int          `cbor:"4,keyasint,omitempty" json:"passed"`
	Sent   Traffic      `cbor:"5,keyasint" json:"sent"`
	Taken  Traffic      `cbor:"6,keyasint" json:"taken"`
	// Greedy says that it asks for every event or every query.
	Greedy bool `cbor:"7,keyasint,omitempty" json:"asks_for_everything,omitempty"`
}

// FilterCounts counts filters by their use.
type FilterCounts struct {
	Subscriptions int `cbor:"1,keyasint,omitempty" json:"subscriptions"`
	Offers        int `cbor:"2,keyasint,omitempty" json:"offers"`
	Standing      int `cbor:"3,keyasint,omitempty" json:"standing"`
}

// Traffic counts what has gone one way. A standing query counts at each renewal.
type Traffic struct {
	Events  int64 `cbor:"1,keyasint,omitempty" json:"events"`
	Queries int64 `cbor:"2,keyasint,omitempty" json:"queries"`
}

// Link returns what is known of one agent, which is nothing if it was never a neighbour.
func (r Routing) Link(domain keys.Domain) RoutedLink {
	for _, link := range r.Links {
		if link.Domain == domain {
			return link
		}
	}
	return RoutedLink{Domain: domain}
}
