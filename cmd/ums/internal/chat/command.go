package chat

import (
	"context"
	"errors"
	"os"

	tea "charm.land/bubbletea/v2"
	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

// Command returns `ums chat`.
func Command(c *client.Client) *cobra.Command {
	return &cobra.Command{
		Use:   "chat [NAME]",
		Short: "Read and write mail and chat, on a full screen",
		Long: `Shows your folders, shared targets and people, and keeps up with them. NAME is the one to open: a
target, a folder or an address. F1 lists the keys. It works offline, reconnects by itself, and runs
beside other commands and a bridge. While it runs, you are online to the members of your rooms.`,
		Example: "  ums chat\n  ums chat ops\n  ums chat bob@b.example",
		Args:    cli.Args(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			if c.JSON || !cli.IsTerminal(os.Stdin) || !cli.IsTerminal(c.Out) || os.Getenv("TERM") == "dumb" {
				return cli.Usagef("chat needs a terminal, and has no JSON; in a script, read with `ums tail NAME` and write with `ums send NAME --lines`")
			}
			return run(command.Context(), c, args)
		},
	}
}

func run(ctx context.Context, c *client.Client, args []string) error {
	profile, err := c.Profile()
	if err != nil {
		return err
	}
	options := c.Options()
	reports := newReports(&options)
	agent, err := ua.Open(profile, options)
	if err != nil {
		return err
	}
	c.Agent = agent
	defer func() { c.Agent.Close() }()
	defer c.Glance(ctx)()
	agent = c.Agent
	if agent.SendOnly() {
		return ua.ErrSendOnly
	}
	working, stop := context.WithCancel(ctx)
	defer stop()
	m := newModel(working, desk.New(agent), reports, profile)
	if err := m.start(args); err != nil {
		return err
	}
	ran := make(chan struct{})
	program := tea.NewProgram(m, tea.WithContext(ctx), tea.WithoutSignalHandler())
	go func() { defer close(ran); m.keepUp(program.Send) }()
	_, err = program.Run()
	if stop(); ctx.Err() != nil {
		err = nil
	}
	<-ran
	m.desk.Part(ctx)
	if c.Follow(ctx) {
		return errors.Join(err, errors.New("run `ums chat` again, to go on at your new server"))
	}
	return errors.Join(err, m.refused)
}

// start opens the conversation that the arguments name, or else the list.
func (m *model) start(args []string) error {
	if len(args) == 0 {
		m.open(desk.Inbox, desk.Anchor{})
		m.list.focus()
		return nil
	}
	place, err := m.desk.Locate(m.ctx, args[0])
	if err == nil {
		m.open(place, desk.Anchor{})
	}
	return err
}

// keepUp runs the agent until the model's context ends, or tells the model why it cannot.
func (m *model) keepUp(send func(tea.Msg)) {
	if err := m.desk.Run(m.ctx); m.ctx.Err() == nil {
		send(answer(func() { m.refused = err; m.failed(err) }))
	}
}
