package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

const (
	unhurried = "unhurried"
	resumes   = "resumes"
	// lasts is the value of resumes for a command that runs until it is stopped.
	lasts       = "lasts"
	rejoinEvery = 5 * time.Second
)

// The annotations that say how a command meets a move of the account.
var (
	// Unhurried is for one that is not to wait for the server before it starts.
	Unhurried = map[string]string{unhurried: "yes"}
	// Lasts is for one that runs until it is stopped, and starts afresh at the new server.
	Lasts = map[string]string{resumes: lasts}
	// LastsAndSurveys is also [Surveys].
	LastsAndSurveys = map[string]string{resumes: lasts, surveys: "yes"}
	// ResumesAndSurveys is that for one that ends by itself.
	ResumesAndSurveys = map[string]string{resumes: "yes", surveys: "yes"}
)

// following runs an action at the server that has the account now.
func (c *Client) following(command *cobra.Command, run func() error) error {
	ctx := command.Context()
	if command.Annotations[unhurried] == "" {
		c.CatchUpWithMoves(ctx)
	}
	for {
		err := run()
		if !errors.Is(err, ua.ErrMoved) {
			return err
		}
		resume := command.Annotations[resumes]
		trouble := c.rejoin(ctx)
		for resume == lasts && trouble != nil && !wire.Final(trouble) {
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(rejoinEvery):
				trouble = c.replaceAgent(ctx)
			}
		}
		if trouble != nil {
			return err
		} else if resume == "" {
			return fmt.Errorf("%w just now; repeat this command", ua.ErrMoved)
		}
	}
}

// CatchUpWithMoves replaces the agent, if another device has moved the account.
func (c *Client) CatchUpWithMoves(ctx context.Context) {
	if c.Agent.Moved(ctx) {
		_ = c.rejoin(ctx) // It has warned, and the agent is as good as offline.
	}
}

// rejoin is replaceAgent that warns of its failure.
func (c *Client) rejoin(ctx context.Context) error {
	err := c.replaceAgent(ctx)
	if err != nil {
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
	c.Agent, c.Offline = agent, false
	return nil
}

// sync is the agent's, wherever the account is.
func (c *Client) sync(ctx context.Context) error {
	err := c.Agent.Sync(ctx)
	if errors.Is(err, ua.ErrMoved) && !errors.Is(err, ua.ErrOffline) && c.rejoin(ctx) == nil {
		return c.Agent.Sync(ctx)
	}
	return err
}
