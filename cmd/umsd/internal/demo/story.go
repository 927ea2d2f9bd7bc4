// Package demo is `umsd demo`: two servers, the mail that shows how little
// they see, the conversations that a visitor finds, and the answers to theirs.
package demo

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
	subject = "Plans for the garden"
	opening = "The seed order is attached, with a sketch of the beds. Can you get the rhubarb?"
)

// Cast is the people. Alice and You are colleagues, and Bob is at another organisation.
type Cast struct {
	Alice, Bob, You *ua.Agent
}

func file(name string, content []byte) letter.Attachment {
	return letter.Attachment{Name: name, Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }}
}

func addresses(people ...*ua.Agent) (all []string) {
	for _, person := range people {
		all = append(all, string(person.Address()))
	}
	return all
}

// Correspond has Alice write and Bob answer, and tells what each of them read, and how
// much of that is in the servers' data directories.
func (c Cast) Correspond(ctx context.Context, servers []string) ([]string, error) {
	sent, err := c.Alice.Send(ctx, ua.Draft{
		To: addresses(c.Bob), Cc: addresses(c.You), Subject: subject, Text: strings.NewReader(opening),
		Attachments: []letter.Attachment{file("seeds.csv", []byte("plant,packets\nrhubarb,2\nsorrel,1\n")), file("beds.png", beds())},
	})
	if err != nil {
		return nil, err
	}
	first, err := arrive(ctx, c.Alice, sent, c.Bob)
	if err != nil {
		return nil, err
	}
	if sent, err = c.Bob.ReplyAll(ctx, sent.ID, ua.Draft{Text: strings.NewReader("Gladly. See you on Saturday.")}); err != nil {
		return nil, err
	}
	second, err := arrive(ctx, c.Bob, sent, c.Alice)
	if err != nil {
		return nil, err
	}
	searched, err := search(servers)
	return append(first, append(second, searched)...), err
}

// deliver waits for a message to be delivered, and for one of its recipients to have it.
func deliver(ctx context.Context, from *ua.Agent, sent ua.Outgoing, to *ua.Agent) error {
	sent, err := from.Await(ctx, sent)
	return errors.Join(err, sent.Err(), to.Sync(ctx))
}

// arrive is deliver that reads the message.
func arrive(ctx context.Context, from *ua.Agent, sent ua.Outgoing, to *ua.Agent) ([]string, error) {
	if err := deliver(ctx, from, sent, to); err != nil {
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

// search looks through the servers' files for what Alice wrote.
func search(servers []string) (string, error) {
	found := 0
	for _, dir := range servers {
		files := os.DirFS(dir)
		err := fs.WalkDir(files, ".", func(path string, file fs.DirEntry, err error) error {
			if err == nil && !file.IsDir() {
				var data []byte
				data, err = fs.ReadFile(files, path)
				found += bytes.Count(data, []byte(subject)) + bytes.Count(data, []byte("rhubarb"))
			}
			if errors.Is(err, fs.ErrNotExist) { // The server is running.
				return nil
			}
			return err
		})
		if err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("Searching both servers' files for that subject, and for \"rhubarb\": %s.", cli.Count(found, "hit")), nil
}
