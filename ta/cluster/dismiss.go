package cluster

import (
	"context"
	"errors"

	"example.org/ums/internal/codec"
	"example.org/ums/ta/cluster/roster"
	"example.org/ums/ta/wire"
)

var errNoLeader = wire.Unavailable.Errorf("the cluster has no leader now; `umsd cluster status` shows which nodes are away")

// Dismiss has the leader begin to take a node out of the cluster. [Node.Status] lists that
// node until its share of the data is on the others.
func (n *Node) Dismiss(ctx context.Context, name string) error {
	answer, err := n.config.Mesh.Call(ctx, n.config.Mesh.Subject("dismiss"), []byte(name))
	var reply wire.Reply[wire.Nothing]
	if errors.Join(err, codec.DecodeLoose(answer, &reply)) != nil {
		return errNoLeader
	}
	if reply.Error != nil {
		return reply.Error
	}
	return nil
}

func (t *Term) answerDismissal(name []byte) []byte {
	var reply wire.Reply[wire.Nothing]
	err := t.amend(func(c roster.Company) (roster.Roster, error) {
		m, _ := c.Roster.Find(string(name))
		m.Leaving = true
		return c.Roster.With(m), c.MayLeave(string(name))
	})
	if err != nil {
		reply.Error = wire.AsError(err)
	}
	return codec.Encode(reply)
}

// Answer replies to the operator's [wire.ClusterStatus] and [wire.DismissNode], which need
// no agent. For any other operation it returns false.
func (n *Node) Answer(ctx context.Context, op string, body []byte) (reply []byte, known bool) {
	switch op {
	case wire.ClusterStatus.Name:
		return codec.Encode(wire.Reply[[]wire.NodeStatus]{Value: new(n.Status())}), true
	case wire.DismissNode.Name:
		ctx, cancel := context.WithTimeout(ctx, wire.DismissNode.Patience)
		defer cancel()
		var name string
		err := wire.Invalid.Wrap(codec.DecodeLoose(body, &name))
		if err == nil {
			err = n.Dismiss(ctx, name)
		}
		if err != nil {
			return codec.Encode(wire.Reply[wire.Nothing]{Error: wire.AsError(err)}), true
		}
		return codec.Encode(wire.Reply[wire.Nothing]{Value: &wire.Nothing{}}), true
	}
	return nil, false
}
