package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
)

const (
	demoSubject = "Plans for the garden"
	demoText    = "The seed order is attached. Can you get the rhubarb?"
)

// converse has Alice write and Bob answer, and tells what each of them read.
func (d *demo) converse(ctx context.Context, alice, bob *ua.Agent) ([]string, error) {
	order := letter.Attachment{Name: "seeds.csv", Open: func() (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("plant,packets\nrhubarb,2\nsorrel,1\n")), nil
	}}
	draft := ua.Draft{To: []string{string(bob.Address())}, Subject: demoSubject, Text: strings.NewReader(demoText), Attachments: []letter.Attachment{order}}
	sent, err := alice.Send(ctx, draft)
	if err != nil {
		return nil, err
	}
	first, err := arrive(ctx, alice, sent, bob)
	if err != nil {
		return nil, err
	}
	if sent, err = bob.Reply(ctx, sent.ID, ua.Draft{Text: strings.NewReader("Gladly. See you on Saturday.")}); err != nil {
		return nil, err
	}
	second, err := arrive(ctx, bob, sent, alice)
	if err != nil {
		return nil, err
	}
	searched, err := d.searchServers()
	return append(first, append(second, searched)...), err
}

// arrive waits for a message to be delivered, and reads it as its recipient.
func arrive(ctx context.Context, from *ua.Agent, sent ua.Outgoing, to *ua.Agent) ([]string, error) {
	sent, err := from.Await(ctx, sent)
	if err := errors.Join(err, sent.Err(), to.Sync(ctx)); err != nil {
		return nil, err
	}
	m, err := to.Message(sent.ID)
	if err != nil {
		return nil, err
	}
	lines := []string{fmt.Sprintf("%s reads, from %s (%s):", to.Address(), m.From, m.Trust), "  " + m.Subject, "  " + m.Preview}
	err = to.Read(ctx, m.ID, letter.Visitor{Attachment: func(name, _ string, content io.Reader) error {
		size, err := io.Copy(io.Discard, content)
		lines = append(lines, fmt.Sprintf("  [%s, %s]", name, cli.Bytes(size)))
		return err
	}})
	return append(lines, ""), err
}

// searchServers looks through both servers' files for what Alice wrote.
func (d *demo) searchServers() (string, error) {
	found := 0
	for _, agent := range d.agents {
		files := os.DirFS(d.root)
		err := fs.WalkDir(files, string(agent.Link().Domain), func(path string, file fs.DirEntry, err error) error {
			if err != nil || file.IsDir() {
				return err
			}
			data, err := fs.ReadFile(files, path)
			found += bytes.Count(data, []byte(demoSubject)) + bytes.Count(data, []byte("rhubarb"))
			return err
		})
		if err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("Searching both servers' files for that subject, and for \"rhubarb\": %s.", cli.Count(found, "hit")), nil
}

// answerAll has Bob reply to each new message, until the demo is stopped.
func (d *demo) answerAll(ctx context.Context, bob *ua.Agent, ready func() error) error {
	return bob.Tail(ctx, ua.Inbox, ready, func(m ua.Message) error {
		if m.From == bob.Address() {
			return nil
		}
		d.Notef("%s reads %q from %s, and answers", bob.Address(), m.Subject, m.From)
		text := fmt.Sprintf("Got it: %s, sealed all the way. You wrote:\n\n> %s\n", cli.Bytes(m.Size), m.Preview)
		if _, err := bob.Reply(ctx, m.ID, ua.Draft{Text: strings.NewReader(text)}); err != nil {
			d.Warn(err)
		}
		return nil
	})
}
