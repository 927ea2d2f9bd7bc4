// Package client has what the commands of ums share: the profile and its agent,
// going on without the server, and the flags and output that several of them have.
// A command's RunE comes from WithAgent, Synced or Listing.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// Client is one run of ums.
type Client struct {
	*cli.Shell
	// Agent is set while a command made by WithAgent runs.
	Agent *ua.Agent
	// Offline is set once the server has been found out of reach, so that one
	// command neither waits nor warns twice.
	Offline bool
	// Barred is set by a command that draws a progress bar of its own.
	Barred bool

	profileFlag string

	// followed is set once the agent has been replaced after a move, and stranded while it cannot be.
	followed, stranded bool
}

// AddFlags gives root the flags that every command takes.
func (c *Client) AddFlags(root *cobra.Command) {
	root.PersistentFlags().StringVar(&c.profileFlag, "profile", "", "the `directory` of this device's keys and mail (default $UMS_PROFILE, or ums in your configuration directory)")
}

// Profile returns the directory of this device's keys and mail.
func (c *Client) Profile() (string, error) {
	if dir := cmp.Or(c.profileFlag, os.Getenv("UMS_PROFILE")); dir != "" {
		return dir, nil
	}
	config, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("%w; name a directory with --profile", err)
	}
	return filepath.Join(config, "ums"), nil
}

// Options has an agent ask, warn and show its progress at the terminal.
func (c *Client) Options() ua.Options {
	return ua.Options{Passphrase: c.askPassphrase, Progress: c.progress(), Warn: c.Warn}
}

// Action is the body of a command.
type Action func(ctx context.Context, args []string) error

// WithAgent opens the profile for the length of a command.
func (c *Client) WithAgent(run Action) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		dir, err := c.Profile()
		if err != nil {
			return err
		}
		options := c.Options()
		options.Warn = c.warnAbout(command, args)
		if c.Agent, err = ua.Open(dir, options); err != nil {
			return err
		}
		defer func() { c.Agent.Close() }()
		err = c.following(command, func() error { return run(command.Context(), args) })
		if errors.Is(err, ua.ErrOffline) && !errors.Is(err, ua.ErrMoved) && !link.Mismatch(err) {
			return fmt.Errorf("%w; check the network, and try again", err)
		}
		return err
	}
}

// Surveys annotates a command that is about all of the user's targets.
var Surveys = map[string]string{surveys: "yes"}

const surveys = "surveys"

// warnAbout keeps a command from warning that targets are out of date which it has
// nothing to do with.
func (c *Client) warnAbout(command *cobra.Command, args []string) func(error) {
	if all, _ := command.Flags().GetBool("all"); all || command.Annotations[surveys] != "" {
		return c.Warn
	}
	return func(err error) {
		if stale, ok := errors.AsType[ua.Stale](err); ok {
			err = stale.About(args...)
		}
		if err != nil {
			c.Warn(err)
		}
	}
}

// Synced is WithAgent for a command that should see the latest, and can do without.
func (c *Client) Synced(run Action) func(*cobra.Command, []string) error {
	return c.WithAgent(func(ctx context.Context, args []string) error {
		if err := c.Tolerate(ctx, c.sync, "using what this device has"); err != nil {
			return err
		}
		return run(ctx, args)
	})
}

// Listing is Synced for a command that changes nothing. A device that its server
// refuses still shows what it has, which may be the only copy, and then fails.
func (c *Client) Listing(run Action) func(*cobra.Command, []string) error {
	return c.WithAgent(func(ctx context.Context, args []string) error {
		err := c.Tolerate(ctx, c.sync, "using what this device has")
		if err != nil && !errors.Is(err, wire.Denied) {
			return err
		}
		return errors.Join(run(ctx, args), err)
	})
}

// Share passes a change on to the user's other devices, now or else later.
func (c *Client) Share(ctx context.Context) error {
	return c.Tolerate(ctx, c.Agent.Flush, "the change is saved here, and goes out with the next sync")
}

// Tolerate turns the server's failures into a warning, short of its refusing
// this device.
func (c *Client) Tolerate(ctx context.Context, talk func(context.Context) error, instead string) error {
	if c.Offline {
		return nil
	}
	err := talk(ctx)
	if err == nil || ctx.Err() != nil || errors.Is(err, wire.Denied) {
		return err
	}
	if c.Offline = errors.Is(err, ua.ErrOffline); c.Offline {
		err = fmt.Errorf("offline: %w", err)
	}
	c.Warn(fmt.Errorf("%w; %s", err, instead))
	return nil
}

// Find returns the messages that prefixes name, after a sync if one is not here.
func (c *Client) Find(ctx context.Context, prefixes ...string) ([]tism.ID, error) {
	var ids []tism.ID
	for _, prefix := range prefixes {
		id, err := c.Agent.Find(prefix)
		if errors.Is(err, wire.NotFound) {
			if err = c.Tolerate(ctx, c.sync, "using what this device has"); err == nil {
				id, err = c.Agent.Find(prefix)
			}
		}
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// WhileRunning keeps the agent in step for as long as serve takes, which is past
// the end of ctx if a last message is being sent. If the agent fails, serve ends.
func (c *Client) WhileRunning(ctx context.Context, serve func(context.Context) error) error {
	serving, stopServing := context.WithCancel(ctx)
	running, stopRunning := context.WithCancel(context.WithoutCancel(ctx))
	ran := make(chan error)
	go func() {
		err := c.Agent.Run(running)
		if stopServing(); running.Err() != nil {
			err = nil
		}
		ran <- err
	}()
	err := serve(serving)
	stopRunning()
	return errors.Join(err, <-ran)
}
