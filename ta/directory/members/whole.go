package members

import (
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/store/tables"
)

// Whole returns a channel that is closed once the roll has more than the agent's own
// part of the tree: it names no parent, or it has heard from above. Only such a roll is saved.
func (r *Roll) Whole() <-chan struct{} { return r.whole }

func (r *Roll) isWhole() bool {
	select {
	case <-r.whole:
		return true
	default:
		return false
	}
}

// restore seats the members that were saved. If all their leases have ended, a child
// waits to hear of its tree afresh. A root cannot tell when it has, so it gives them a grace.
func (r *Roll) restore(saved []tables.Membership) {
	expired := func(m tables.Membership) bool { return m.Card.Expires <= r.now() }
	if len(r.config.Parents) > 0 && !slices.ContainsFunc(saved, func(m tables.Membership) bool { return !expired(m) }) {
		for _, m := range saved {
			r.unsaved[m.Card.Link.Domain] = tables.Membership{}
		}
		return
	}
	close(r.whole)
	for _, m := range saved {
		s := r.seat(m.Card.Link.Domain)
		r.install(s, m)
		delete(r.unsaved, s.domain)
		s.missed = expired(m)
		r.settle(s)
	}
}

func (r *Roll) checkWhole() {
	if r.isWhole() || !r.reachesTop() {
		return
	}
	close(r.whole)
	for _, s := range r.taken {
		r.unsaved[s.domain] = s.Membership
	}
}

// reachesTop follows the parents upwards. It succeeds at a member that awaits none, or
// if all that are awaited are here, as when two name each other. So only an agent's
// ancestors can keep it waiting.
func (r *Roll) reachesTop() bool {
	above, seen, missing := slices.Clone(r.config.Parents), map[keys.Domain]bool{r.config.Domain: true}, false
	for i := 0; i < len(above); i++ {
		switch s := r.seats[above[i]]; {
		case seen[above[i]]:
		case s == nil || s.Card == nil:
			missing = true
		case len(s.Card.Awaits) == 0:
			return true
		default:
			above, seen[s.domain] = append(above, s.Card.Awaits...), true
		}
	}
	return !missing
}
