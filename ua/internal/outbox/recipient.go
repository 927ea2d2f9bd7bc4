package outbox

import (
	"slices"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ta/wire/alias"
	"example.org/ums/target"
)

// Recipient is one place that a message is to go: an address, or a target.
type Recipient struct {
	// Label is what the user is shown. It is never a secret.
	Label string
	// Mailbox is an address as SMTP would be given it. Address is the ums user
	// whom that may stand for, if it can be any's.
	Mailbox string
	Address keys.Address
	Invite  target.Invite
	// Missed is a link of the target's chain that is known to be closed.
	Missed target.ID
	// Recheck asks for the card even of someone who has given the user a mailbox.
	Recheck bool
	// Passage is set if an alias has led to them. They then never get internet mail.
	Passage target.Passage
}

// Domain returns that of the recipient's mailbox.
func (r Recipient) Domain() keys.Domain {
	return keys.Domain(r.Mailbox[strings.LastIndexByte(r.Mailbox, '@')+1:])
}

// Finding is what a look-up has just found, beyond the ways that the state log
// has. None is stored: that ums does not reach someone must be asked each time.
type Finding struct {
	// Err says why there is no way, for now or for good.
	Err error
	// Members is set for an address that stands for other people.
	Members []keys.Address
	// Legs is set for an alias that has been followed, and Alias for one that has yet to be.
	Legs  []Leg
	Alias *alias.Alias
	// Former is set for an alias that has gone, and that the user has let go of.
	Former bool
	// Group is set for the address of a mailing list whose group the user posts to.
	Group *Recipient
	// Gateway is set for a recipient whom only internet mail reaches, and MaxSize
	// bounds that.
	Gateway *target.Route
	MaxSize int64
}

// Findings are those for the recipients of a message.
type Findings map[Recipient]Finding

// ThroughGroups puts each group in the place of its mailing list's address, once.
func (f Findings) ThroughGroups(all []Recipient) (to []Recipient) {
	for _, r := range all {
		if group := f[r].Group; group != nil {
			r = *group
		}
		if r.Mailbox != "" || !slices.ContainsFunc(to, func(other Recipient) bool { return other.Invite.Target == r.Invite.Target }) {
			to = append(to, r)
		}
	}
	return to
}

// stand returns those whom a recipient stands for, apart from an alias's legs.
func (f Finding) stand(r Recipient) (all []Recipient) {
	if len(f.Members) == 0 && len(f.Legs) == 0 {
		return []Recipient{r}
	}
	for _, member := range f.Members {
		all = append(all, Recipient{Label: string(member), Mailbox: string(member), Address: member, Passage: r.Passage})
	}
	return all
}

// Way is how to post to a recipient.
type Way struct {
	*target.Access
	Home keys.Domain
	// Lasting is set if no look-up could improve on it.
	Lasting bool
}

// WayTo returns the sealed way to a recipient, if one is known.
func (tx Tx) WayTo(r Recipient) (Way, bool) {
	route, lasting := &target.Route{Invite: r.Invite}, true
	if r.Mailbox != "" {
		route, lasting = tx.RouteTo(r.Address)
	} else if t, held := tx.Head(r.Invite.Target); held && t.ID == r.Missed {
		return Way{}, false
	} else if held && t.Posts() {
		return Way{t.Access, t.Home, true}, true
	} else if charter, ok := tx.Charter(r.Invite.Target); ok {
		route.Descriptor = charter.Descriptor
	} else {
		route = nil
	}
	if route == nil {
		return Way{}, false
	}
	access, err := tx.Self.Unlock(route.Invite.Target, route.Descriptor, route.Invite.Secrets())
	return Way{access, route.Invite.Home, lasting && err == nil}, err == nil
}
