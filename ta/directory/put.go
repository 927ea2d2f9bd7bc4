package directory

import (
	"context"

	"example.org/ums/ta/directory/ring"
	"example.org/ums/ta/fair"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
)

// ErrReplaced marks a put whose slot has a later record, such as its removal. A keeper
// that meets it must stop renewing.
var ErrReplaced = wire.Expired.Errorf("the record has been removed or replaced")

// Put sends a record to all its owners, and returns once a write quorum has it on disk.
// From then on every get sees it. After an error a get may see it or not.
//
// The node's own storage charges the client, and the other owners charge this member.
func (n *Node) Put(ctx context.Context, client fair.Client, l record.Leased) error {
	if err := n.vet(l); err != nil {
		return err
	}
	answers, err := poll[*record.Leased]{
		Node: n, arc: ring.ArcOf(l.Record.Slot.Key), quorum: n.config.Quorums.writes,
		ask: func(ctx context.Context, _ *view, owner Member) (_ *record.Leased, _ wire.Vote, err error) {
			var stored wire.RingStored
			if owner.Domain == n.self() {
				stored, err = n.admit(ctx, client, l)
			} else {
				stored, err = n.peer(owner).Put(ctx, l)
			}
			return stored.Newer, stored.Vote, err
		},
	}.run(ctx)
	for _, a := range answers {
		if newer := a.value; newer != nil && replaces(*newer, l) && n.config.Verify(*newer) == nil {
			return ErrReplaced
		}
	}
	return err
}

// replaces reports whether one is a later record for the slot of the other, and not
// just the same on a longer lease.
func replaces(newer, l record.Leased) bool {
	return newer.Record.Slot == l.Record.Slot && newer.Record.Signature != l.Record.Signature && newer.Compare(l) > 0
}

// vet refuses a put that is forged, expired or dated ahead.
func (n *Node) vet(l record.Leased) error {
	if err := n.verify(l); err != nil {
		return err
	}
	switch now := n.now(); {
	case l.Lease.From > now.Add(maxSkew):
		return wire.Early.Errorf("the record's lease begins more than %v from now; one of the servers' clocks is wrong", maxSkew)
	case now >= lastUse(l):
		return wire.Expired.Errorf("the record's lease has ended")
	}
	return nil
}

// lastUse returns until when a put of the record has a purpose.
func lastUse(l record.Leased) tism.Time {
	if l.Record.Removed {
		return l.KeptUntil()
	}
	return l.Lease.Expires
}

// admit is an owner's part in a put.
func (n *Node) admit(ctx context.Context, client fair.Client, l record.Leased) (wire.RingStored, error) {
	slot, v := l.Record.Slot, n.currentView()
	arc := ring.ArcOf(slot.Key)
	if v == nil || !v.ring.Owns(n.self(), arc) {
		return wire.RingStored{}, nil
	}
	release, err := n.reserve(v, l, KeeperShare)
	if err != nil {
		return wire.RingStored{}, err
	}
	err = n.config.Storage.Admit(ctx, client, l)
	if release(); err != nil {
		return wire.RingStored{}, err
	}

	var stored wire.RingStored
	err = n.config.Storage.Scan(record.Query{Key: slot.Key, Form: slot.Form, Signer: slot.Signer}, slot, func(held record.Leased) bool {
		if replaces(held, l) {
			stored.Newer = new(held)
		}
		return false
	})
	if err == nil {
		err = n.recall(ctx, arc, func(q record.Query) bool { return q.Matches(slot) })
	}
	// The vote comes last: whoever takes over the arc in a later view will find the record
	// here. If the view has changed meanwhile, the arc may have been let go and taken again.
	if vote, in := n.vote(arc); err == nil && in == v {
		stored.Vote = vote
	}
	return stored, err
}
