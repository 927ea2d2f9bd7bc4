package client

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"example.org/ums/ua"
)

const (
	unhurried = "unhurried"
	resumes   = "resumes"
)

// Unhurried annotates a command that is not to wait for the server before it starts, and
// Resumes one that can start afresh when the account moves under it.
var (
	Unhurried = map[string]string{unhurried: "yes"}
	Resumes   = map[string]string{resumes: "yes"}
)

// ResumesAll is Resumes and [Surveys].
var ResumesAll = map[string]string{resumes: "yes", surveys: "yes"}

// following runs an action at the server that has the account now.
func (c *Client) following(command *cobra.Command, run func() error) error {
	ctx := command.Context()
	if command.Annotations[unhurried] == "" {
		c.CatchUpWithMoves(ctx)
	}
	for {
		err := run()
		if !errors.Is(err, ua.ErrMoved) || !c.rejoin(ctx) {
			return err
		} else if command.Annotations[resumes] == "" {
			return fmt.Errorf("%w just now; repeat this command", ua.ErrMoved)
		}
	}
}

// CatchUpWithMoves replaces the agent, if another device has moved the account.
func (c *Client) CatchUpWithMoves(ctx context.Context) {
	if c.Agent.Moved(ctx) {
		c.rejoin(ctx)
	}
}

// rejoin reports whether the agent is now at another server. If not, it is as good as offline.
func (c *Client) rejoin(ctx context.Context) bool {
	agent, err := c.Agent.Rejoin(ctx)
	if err != nil {
		c.Warn(fmt.Errorf("%w, and this device cannot follow yet: %w", ua.ErrMoved, err))
		return false
	}
	if c.Agent.Address() != agent.Address() {
		c.Notef("Your account has moved; you are now %s.", agent.Address())
	}
	c.Agent, c.Offline = agent, false
	return true
}

// sync is the agent's, wherever the account is.
func (c *Client) sync(ctx context.Context) error {
	err := c.Agent.Sync(ctx)
	if errors.Is(err, ua.ErrMoved) && !errors.Is(err, ua.ErrOffline) && c.rejoin(ctx) {
		return c.Agent.Sync(ctx)
	}
	return err
}
