// Package desk is an agent as a screen needs it, in a terminal or a browser. It gives
// folders, shared targets and people one shape, the [Place], whose posts are read a
// [Window] at a time.
//
// All of it may wait for the disk or the network, but for the methods of plain values,
// Address, Online, Changed and Heard.
package desk

import (
	"context"
	"sync"
	"time"

	"example.org/ums/ua"
)

// Desk is an agent, with the posts that its cache does not have. It is safe for
// concurrent use.
type Desk struct {
	*ua.Agent
	// Tries may be replaced before the desk is used.
	Tries *Tries

	mu    sync.Mutex // guards what follows
	heard chan struct{}
	// live has the latest posts of each live target, and said the user's own that
	// have yet to come back from any other. Both are oldest first.
	live map[string][]ua.Post
	said []ua.Post
}

// New returns a desk for an agent. Keep it running with [Desk.Run] or, if the agent
// runs already, with [Desk.Hear].
func New(agent *ua.Agent) *Desk {
	return &Desk{Agent: agent, Tries: new(Tries), heard: make(chan struct{}), live: map[string][]ua.Post{}}
}

// Run is the agent's, and also listens to live targets.
func (d *Desk) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var listening sync.WaitGroup
	listening.Go(func() { d.Hear(ctx) })
	defer listening.Wait()
	defer stop()
	return d.Agent.Run(ctx)
}

// Part gives the server a moment to take the last read marks. What it does not take
// goes with the next sync.
func (d *Desk) Part(ctx context.Context) {
	ctx, stop := context.WithTimeout(ctx, time.Second)
	defer stop()
	_ = d.Flush(ctx)
}
