package demo

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ua"
)

// Live keeps everyone online until ctx ends. Bob answers whatever You write to him, or
// say in the room. Ready is called once he listens.
func (c Cast) Live(ctx context.Context, shell *cli.Shell, ready func() error) error {
	if err := c.Bob.Sync(ctx); err != nil {
		return err
	}
	listener, err := c.Bob.Listen(ctx, "")
	if err != nil {
		return err
	}
	defer listener.Close()
	group, ctx := errgroup.WithContext(ctx)
	for _, person := range []*ua.Agent{c.Alice, c.Bob, c.You} {
		group.Go(func() error { return person.Run(ctx) })
	}
	group.Go(ready)
	group.Go(func() error {
		for {
			events, err := listener.Next(ctx)
			if err != nil {
				return err
			}
			for _, e := range events {
				if e.Kind == ua.Posted && e.Post.From == c.You.Address() {
					shell.Notef("%s reads a message from %s, and answers", c.Bob.Address(), e.Post.From)
					if err := c.answer(ctx, e.Post); err != nil && !errors.Is(err, context.Canceled) {
						shell.Warn(err)
					}
				}
			}
		}
	})
	return group.Wait()
}

func (c Cast) answer(ctx context.Context, p ua.Post) error {
	m, err := c.Bob.Message(p.ID)
	if err != nil {
		return err
	}
	text := fmt.Sprintf("Got it: %s, sealed all the way.", cli.Bytes(m.Size))
	if p.Subject == "" {
		_, err = c.Bob.Say(ctx, p.In, ua.Line{Text: text, Parent: p.ID})
	} else {
		_, err = c.Bob.Reply(ctx, p.ID, ua.Draft{Text: strings.NewReader(text + " You wrote:\n\n> " + m.Preview + "\n")})
	}
	return err
}
