// Package moves has the store's commands and look-ups for an account that changes its agent.
//
// At the old agent a move is [PlanMove], [Rehome], [Depart] and [Relinquish], and in between
// the new one reads the account as its [Heir]. At the new agent it is [Expect], then [TakeOver]
// and [Inherit] for each target, and [Receive].
package moves
