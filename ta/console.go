package ta

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/bus"
	node "example.org/ums/ta/cluster/member"
	"example.org/ums/ta/datadir"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
)

// Console takes the operator's requests to an agent.
type Console struct {
	wire.Caller
	// Dial connects a device to the same agent.
	Dial func(context.Context, keys.Signer) (wire.Line, error)
	// Close lets go of the agent.
	Close func() error
}

// Console returns the operator's way in to an agent in this process.
func (a *Agent) Console() wire.Caller { return inProcess{a} }

type inProcess struct{ agent *Agent }

func (c inProcess) Request(ctx context.Context, op string, body []byte) ([]byte, error) {
	request := bus.Request{Lane: link.Operator, Key: c.agent.operator, Version: link.Spoken().Newest, Op: op, Body: body}
	return c.agent.handle(ctx, request), nil
}

// OpenConsole reaches the agent of a data directory: over the network if it is
// serving, and otherwise by opening its store, unless it is a node of a cluster.
// Reading the key file is what makes someone the operator.
func OpenConsole(ctx context.Context, config Config) (Console, error) {
	if node.IsNode(config.Dir) {
		return dialNode(ctx, config.Dir)
	}
	own, err := datadir.Read(config.Dir)
	if err != nil {
		return Console{}, err
	}
	// Whoever has the store may be starting, stopping, or another command.
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	for {
		agent, err := open(config, own, 0)
		if err == nil {
			dial := func(_ context.Context, device keys.Signer) (wire.Line, error) { return agent.Dial(device.Public()) }
			return Console{agent.Console(), dial, agent.Close}, nil
		} else if !errors.Is(err, store.ErrInUse) {
			return Console{}, err
		}
		console, err := dialConsole(ctx, config.Dir, own.Agent().Public(), own.Operator())
		if err == nil {
			return console, nil
		}
		select {
		case <-ctx.Done():
			return Console{}, fmt.Errorf("%w, and does not answer: %w", store.ErrInUse, err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// ErrNodeStopped marks a node of a cluster that is not running. Its store may be out of
// date, and only the cluster may write to it.
var ErrNodeStopped = errors.New("is not running; start it with `umsd serve`, or run this on a node that is")

func dialNode(ctx context.Context, dir string) (Console, error) {
	own, err := node.Read(dir)
	if err != nil {
		return Console{}, err
	}
	console, err := dialConsole(ctx, dir, own.Agent().Public(), own.Operator())
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, link.ErrWrongKey) {
		return Console{}, fmt.Errorf("the node %s in %s %w", own.Name, dir, ErrNodeStopped)
	} else if err != nil {
		return Console{}, fmt.Errorf("the node %s in %s does not answer: %w; see its log, or run this on another node", own.Name, dir, err)
	}
	return console, nil
}

func dialConsole(ctx context.Context, dir string, agent keys.Public, operator keys.Signer) (Console, error) {
	conn, err := datadir.Dial(ctx, dir, agent, link.Operator, operator)
	if err != nil {
		return Console{}, err
	}
	dial := func(ctx context.Context, device keys.Signer) (wire.Line, error) {
		return datadir.Dial(ctx, dir, agent, link.Device, device)
	}
	return Console{conn, dial, func() error { conn.Close(); return nil }}, nil
}
