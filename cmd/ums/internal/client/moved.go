package client

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

const (
	// starts says how long a command can wait to hear of a move before it runs. Most need the
	// server first thing, and so lose nothing by waiting until it answers.
	starts = "starts"
	atOnce = "at once"
	soon   = "soon"
	// soonAtTerminal is for a command that may open an editor.
	soonAtTerminal = "soon at a terminal"
	glance         = 500 * time.Millisecond

	resumes = "resumes"
	// lasts is the value of resumes for a command that runs until it is stopped.
	lasts       = "lasts"
	rejoinEvery = 5 * time.Second
)

// The annotations that say how a command meets a move of the account.
var (
	// Unhurried is for one that is not to wait for the server before it starts.
	Unhurried = map[string]string{starts: atOnce}
	// Prompt is for one that has work to do without the server, and [Client.Glance]s first.
	Prompt = map[string]string{starts: soon}
	// Edits is that at a terminal, where it may open an editor.
	Edits = map[string]string{starts: soonAtTerminal}
	// Lasts is for one that runs until it is stopped, and starts afresh at the new server.
	Lasts = map[string]string{resumes: lasts}
	// Serves is [Lasts], [Prompt] and [Surveys].
	Serves = map[string]string{resumes: lasts, starts: soon, surveys: "yes"}
	// ResumesAndSurveys is for one that ends by itself, and can be run again from its start.
	ResumesAndSurveys = map[string]string{resumes: "yes", surveys: "yes"}
)

// following runs an action at the server that has the account now.
func (c *Client) following(command *cobra.Command, run func() error) error {
	ctx := command.Context()
	switch start := command.Annotations[starts]; {
	case start == soon, start == soonAtTerminal && cli.IsTerminal(os.Stdin):
		defer c.Glance(ctx)()
	case start != atOnce && c.Agent.Moved(ctx):
		_ = c.rejoin(ctx) // It has warned, and the agent is as good as offline.
	}
	for {
		err := run()
		if !errors.Is(err, ua.ErrMoved) {
			return err
		}
		switch resume := command.Annotations[resumes]; {
		case resume == lasts:
			if trouble := c.awaitRejoin(ctx); ctx.Err() != nil {
				return nil
			} else if trouble != nil {
				return err
			}
		case c.rejoin(ctx) != nil:
			return err
		case resume == "":
			return fmt.Errorf("%w just now; repeat this command", ua.ErrMoved)
		}
	}
}

// Glance follows a move that the server tells of within a moment. A slower connection goes on
// being made for whatever needs it next, until stop is called.
func (c *Client) Glance(ctx context.Context) (stop func()) {
	dialling, stop := context.WithCancel(ctx)
	agent, answer := c.Agent, make(chan bool, 1)
	go func() { answer <- agent.Moved(dialling) }()
	select {
	case <-answer:
	case <-time.After(glance):
	}
	c.Follow(ctx)
	return stop
}

// Follow replaces the agent if its server has said that the account has left, and reports whether it has.
func (c *Client) Follow(ctx context.Context) bool { return c.Agent.Left() && c.rejoin(ctx) == nil }

// SendOn takes a message that a move has left in the outbox to the new server.
func (c *Client) SendOn(ctx context.Context, sent ua.Outgoing) ua.Outgoing {
	if c.Follow(ctx) {
		if err := c.Agent.Sync(ctx); err != nil {
			c.Warn(err)
		}
	}
	if !c.followed {
		return sent // Tracking would wait for the cache's lock at every line of --lines.
	}
	if now, err := c.Agent.Track(sent); err == nil {
		return now
	}
	return sent
}

// awaitRejoin is rejoin that outlasts an outage.
func (c *Client) awaitRejoin(ctx context.Context) error {
	err := c.rejoin(ctx)
	for err != nil && !wire.Final(err) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(rejoinEvery):
			err = c.replaceAgent(ctx)
		}
	}
	return err
}

// rejoin is replaceAgent that warns of its failure.
func (c *Client) rejoin(ctx context.Context) error {
	err := c.replaceAgent(ctx)
	if c.stranded = err != nil; c.stranded {
		c.Warn(fmt.Errorf("%w, and this device cannot follow yet: %w", ua.ErrMoved, err))
	}
	return err
}

func (c *Client) replaceAgent(ctx context.Context) error {
	agent, err := c.Agent.Rejoin(ctx)
	if err != nil {
		return err
	}
	if c.Agent.Address() != agent.Address() {
		c.Notef("Your account has moved; you are now %s.", agent.Address())
	}
	c.Agent, c.Offline, c.followed = agent, false, true
	return nil
}

// sync is the agent's, wherever the account is.
func (c *Client) sync(ctx context.Context) error {
	err := c.Agent.Sync(ctx)
	if errors.Is(err, ua.ErrMoved) && !c.stranded && c.rejoin(ctx) == nil {
		return c.Agent.Sync(ctx)
	}
	return err
}

// Again calls what sends nothing if it fails, and calls it once more if that was for a move.
func Again[R any](ctx context.Context, c *Client, send func() (R, error)) (R, error) {
	result, err := send()
	if errors.Is(err, ua.ErrMoved) && c.rejoin(ctx) == nil {
		return send()
	}
	return result, err
}
