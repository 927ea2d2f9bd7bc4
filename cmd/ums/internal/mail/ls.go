package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"
	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/keys"
	"example.org/ums/ua"
)

// screenful is how many messages ls shows to a person, unless told otherwise.
const screenful = 50

type messageResult struct {
	ID       string       `json:"id"`
	Folder   ua.Folder    `json:"folder"`
	From     keys.Address `json:"from"`
	Verified bool         `json:"verified"`
	Trust    ua.Trust     `json:"trust"`
	As       keys.Address `json:"as,omitempty"`
	Via      keys.Address `json:"via,omitempty"`
	ViaTrust ua.Trust     `json:"via_trust,omitempty"`
	Alias    keys.Address `json:"alias,omitempty"`
	To       []string     `json:"to,omitempty"`
	Subject  string       `json:"subject"`
	Text     string       `json:"text"`
	Date     time.Time    `json:"date"`
	Size     int64        `json:"size"`
	Seen     bool         `json:"seen"`
	Flagged  bool         `json:"flagged"`
	Flags    []string     `json:"flags"`
}

func showMessage(m ua.Message) messageResult {
	return messageResult{
		ID: m.ID.String(), Folder: m.Folder, From: m.From, Verified: m.Trust == ua.Verified, Trust: m.Trust, As: m.As, Via: m.Via, ViaTrust: m.ViaTrust, Alias: m.Alias, To: m.To,
		Subject: m.Subject, Text: m.Preview, Date: m.Date, Size: m.Size,
		Seen: m.Has(ua.Seen), Flagged: m.Has(ua.Flagged), Flags: flagNames(m.Flags),
	}
}

// passedOnBy names who posted a message in its author's place, if anyone did.
func passedOnBy(m ua.Message) string {
	if m.Via == "" || m.ViaTrust == ua.Verified {
		return string(m.Via)
	}
	return fmt.Sprintf("%s (%s)", m.Via, m.ViaTrust)
}

// printMessage writes one line of a listing.
func (c Commands) printMessage(m ua.Message, withFolder bool) error {
	if c.JSON {
		return cli.Print(c.Shell, showMessage(m))
	}
	marks := []byte("  ")
	if !m.Has(ua.Seen) {
		marks[0] = 'N'
	} else if m.Has(ua.Answered) {
		marks[0] = 'r'
	}
	if m.Has(ua.Flagged) {
		marks[1] = '!'
	}
	who := string(m.From)
	switch {
	case (m.Folder == ua.Sent || m.Folder == ua.Drafts) && len(m.To) > 0:
		who = fmt.Sprintf("to %.40s", strings.Join(m.To, ", "))
	case m.Trust != ua.Verified:
		if who = strings.TrimSpace(fmt.Sprintf("%.60s (%s)", who, m.Trust)); m.Trust == ua.Unsigned && m.Via != "" {
			who += " via " + passedOnBy(m)
		}
	case m.Via != "":
		who += " via " + passedOnBy(m)
	}
	what := fmt.Sprintf("%.100s", cmp.Or(m.Subject, m.Preview))
	if m.Unstored {
		what = strings.TrimPrefix(m.Subject+": "+m.Preview, ": ")
	}
	if withFolder {
		what = fmt.Sprintf("[%s] %s", m.Folder, what)
	}
	line := cli.Line(fmt.Sprintf("%s %s %s  %-22s  %s", client.Short(m.ID), marks, cli.Time(m.Date), who, what))
	if columns := cli.Columns(c.Out); columns > 0 && !m.Unstored {
		if line = runewidth.Truncate(line, max(columns, 80), "…"); !m.Has(ua.Seen) && os.Getenv("NO_COLOR") == "" {
			line = "\x1b[1m" + line + "\x1b[m"
		}
	}
	_, err := fmt.Fprintln(c.Out, line)
	return err
}

func chooseFolder(args []string, all bool) (ua.Folder, error) {
	switch {
	case all && len(args) > 0:
		return "", cli.Usagef("give a folder or --all, not both")
	case all:
		return ua.All, nil
	case len(args) > 0:
		return ua.Folder(args[0]), nil
	}
	return ua.Inbox, nil
}

// Ls returns `ums ls`.
func (c Commands) Ls() *cobra.Command {
	var all bool
	var last int
	command := &cobra.Command{
		Use:   "ls [NAME]",
		Short: "List a folder or target",
		Long: `Syncs, and lists a folder or target, oldest first: the last 50, or as JSON all. The default is the
inbox; requests has mail from strangers, and refused that from blocked senders and forgers. N marks
what is new, r what you answered, and ! what you flagged. Offline it warns, and lists what it has.`,
		Example: "  ums ls\n  ums ls requests\n  ums ls --all -n 10 --json",
		Args:    cli.Args(0, 1),
	}
	command.RunE = c.Listing(func(_ context.Context, args []string) error {
		folder, err := chooseFolder(args, all)
		if err != nil {
			return err
		}
		last, err := c.chooseLast(command, last)
		if err != nil {
			return err
		}
		if err := c.printMessages(c.Agent.List(folder, last), all); err != nil {
			return err
		}
		return c.noteRequests(folder)
	})
	command.Flags().BoolVar(&all, "all", false, "list every message received, wherever it is filed")
	command.Flags().IntVarP(&last, "number", "n", 0, "list only the last `N`")
	return command
}

// chooseLast returns how many messages to list, or zero for all, given the value of -n.
func (c Commands) chooseLast(command *cobra.Command, last int) (int, error) {
	switch chosen := command.Flags().Changed("number"); {
	case chosen && last < 1:
		return 0, cli.Usagef("-n %d: give a number from 1 up", last)
	case !chosen && !c.JSON:
		return screenful, nil
	}
	return last, nil
}

// printMessages writes a listing, and tells a person if it is empty or may be cut short.
func (c Commands) printMessages(messages iter.Seq2[ua.Message, error], withFolder bool) error {
	count := 0
	for m, err := range messages {
		if err == nil {
			err = c.printMessage(m, withFolder)
		}
		if count++; err != nil {
			return err
		}
	}
	switch {
	case c.JSON:
	case count == 0:
		c.Notef("No messages.")
	case count == screenful:
		c.Notef("These are the last %d; -n shows more.", count)
	}
	return nil
}

// noteRequests tells a person of new mail that the inbox does not show.
func (c Commands) noteRequests(folder ua.Folder) error {
	if c.JSON {
		return nil
	}
	unseen := 0
	for m, err := range c.Agent.List(ua.Requests, screenful) {
		if err != nil {
			return err
		}
		if !m.Has(ua.Seen) {
			unseen++
		}
	}
	if unseen > 0 && folder == ua.Inbox {
		c.Notef("Strangers have written: see `ums ls requests`.")
	}
	return nil
}

// Tail returns `ums tail`.
func (c Commands) Tail() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:   "tail [NAME]",
		Short: "List messages as they arrive",
		Long: `Lists each message that arrives in a folder or target, as ls does, until stopped. It prints a line
that starts with "ready" once it has caught up, and reconnects by itself. It is how a live target
is heard, each post in full. While it runs, you are online to the members of your rooms (see ums who).`,
		Example:     "  ums tail\n  ums tail --all --json",
		Args:        cli.Args(0, 1),
		Annotations: client.Lasts,
		RunE: c.WithAgent(func(ctx context.Context, args []string) error {
			folder, err := chooseFolder(args, all)
			if err != nil {
				return err
			}
			ready := func() error { c.Notef("ready: waiting for messages to %s", c.Agent.Address()); return nil }
			err = c.Agent.Tail(ctx, folder, ready, func(m ua.Message) error { return c.printMessage(m, all) })
			if errors.Is(err, context.Canceled) {
				return nil
			}
			return err
		}),
	}
	command.Flags().BoolVar(&all, "all", false, "list every message received, wherever it is filed")
	return command
}

// Folders returns `ums folders`.
func (c Commands) Folders() *cobra.Command {
	type result struct {
		Name     ua.Folder `json:"name"`
		Messages int       `json:"messages"`
		Unseen   int       `json:"unseen"`
	}
	return &cobra.Command{
		Use: "folders", Short: "List your folders", Example: "  ums folders",
		Annotations: client.Surveys,
		Args:        cli.Args(0, 0),
		RunE: c.Listing(func(context.Context, []string) error {
			folders, err := c.Agent.Folders()
			if err != nil {
				return err
			}
			var results []result
			for _, folder := range folders {
				results = append(results, result{folder.Name, folder.Messages, folder.Unseen})
			}
			return cli.Table(c.Shell, results, "FOLDER MESSAGES UNSEEN", func(f result) []string {
				return []string{string(f.Name), strconv.Itoa(f.Messages), strconv.Itoa(f.Unseen)}
			})
		}),
	}
}
