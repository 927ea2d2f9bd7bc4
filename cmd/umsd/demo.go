package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

func (s *server) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Run two organisations on this machine, and join in",
		Long: `Runs the servers of a.example and b.example on loopback, in a temporary folder that it deletes
when stopped. Alice writes to Bob, he answers, and you are given an account to join in with.
It asks no DNS and reaches nothing beyond this machine.`,
		Example: "  umsd demo",
		Args:    cli.Args(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			dir, err := os.MkdirTemp("", "ums-demo-")
			if err != nil {
				return err
			}
			d := &demo{server: s, root: dir}
			if err = d.run(command.Context()); command.Context().Err() != nil {
				err = nil
			}
			return errors.Join(err, d.close(), os.RemoveAll(dir))
		},
	}
}

// demo is two real servers, and a user of each.
type demo struct {
	*server
	root   string
	agents []*ta.Agent
	users  []*ua.Agent
}

func (d *demo) close() (err error) {
	for _, user := range d.users {
		user.Close()
	}
	for _, agent := range d.agents {
		err = errors.Join(err, agent.Close())
	}
	return err
}

func (d *demo) run(ctx context.Context) error {
	for _, domain := range []string{"a.example", "b.example"} {
		if err := d.startServer(ctx, domain); err != nil {
			return err
		}
	}
	for i, name := range []keys.Name{"alice", "bob"} {
		if _, err := wire.AddPeer.Call(ctx, d.agents[i].Console(), d.agents[1-i].Link()); err != nil {
			return err
		}
		if err := d.join(ctx, d.agents[i], name); err != nil {
			return err
		}
	}
	story, err := d.converse(ctx, d.users[0], d.users[1])
	if err != nil {
		return err
	}
	link, err := wire.AddUser.Call(ctx, d.agents[0].Console(), wire.AddUserRequest{Name: "you"})
	if err != nil {
		return err
	}
	return d.answerAll(ctx, d.users[1], func() error { return d.invite(story, link) })
}

func (d *demo) startServer(ctx context.Context, domain string) error {
	dir := filepath.Join(d.root, domain)
	if _, err := (founding{domain: domain, listen: listenAddress{"127.0.0.1:0"}, linksOnly: true}).create(dir, func(keys.Domain, keys.Phrase) error { return nil }); err != nil {
		return err
	}
	settings, err := readSettings(dir)
	if err != nil {
		return err
	}
	p, err := openPremises(ctx, dir, settings, d.Logger(slog.LevelWarn))
	if err == nil {
		d.agents = append(d.agents, p.agent)
	}
	return err
}

func (d *demo) join(ctx context.Context, agent *ta.Agent, name keys.Name) error {
	link, err := wire.AddUser.Call(ctx, agent.Console(), wire.AddUserRequest{Name: name})
	if err != nil {
		return err
	}
	user, _, err := ua.Join(ctx, filepath.Join(d.root, string(name)), link, ua.Options{DeviceName: "laptop"})
	if err == nil {
		d.users = append(d.users, user)
	}
	return err
}

// invite prints what has happened and how to join in.
func (d *demo) invite(story []string, link wire.JoinLink) error {
	ums := "ums"
	if _, err := os.Stat(filepath.Join("cmd", "ums", "main.go")); err == nil {
		ums = "go run ./cmd/ums"
	}
	profile := filepath.Join(d.root, "you")
	lines := append([]string{
		fmt.Sprintf("a.example is on %s and b.example on %s.", d.agents[0].Address(), d.agents[1].Address()),
		"Their files are in " + d.root + ".", "",
	}, story...)
	lines = append(lines, "", "Join in from another terminal. Bob answers whoever writes to him.",
		"Once you have joined, `"+ums+" chat bob@b.example` talks to him on a full screen.", "",
		"  export UMS_PROFILE="+profile,
		"  "+ums+" join "+link.Link(),
		"  "+ums+` send bob@b.example -s Hello -m "Is anyone there?" --wait`,
		"  "+ums+" ls", "")
	err := cli.Print(d.Shell, struct {
		Dir     string `json:"dir"`
		Profile string `json:"profile"`
		Link    string `json:"link"`
	}{d.root, profile, link.Link()}, lines...)
	d.Notef("ready: Ctrl-C stops the demo and deletes its files")
	return err
}
