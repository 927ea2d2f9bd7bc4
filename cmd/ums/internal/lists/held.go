package lists

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
)

type heldResult struct {
	ID      string     `json:"id"`
	From    string     `json:"from"`
	Subject string     `json:"subject"`
	Text    string     `json:"text"`
	Date    time.Time  `json:"date"`
	Size    int64      `json:"size"`
	Reason  wire.Doubt `json:"reason"`
	// Attachments is set only for a message that was asked for by its ID.
	Attachments []string `json:"attachments,omitempty"`
}

func showHeld(h ua.HeldMail) heldResult {
	return heldResult{ID: h.ID.String(), From: h.From, Subject: h.Subject, Text: h.Preview, Date: h.ID.Time().Std(), Size: h.Size, Reason: h.Why}
}

// pick returns the held mail that some IDs name, or with none, all of it.
func (c Commands) pick(ctx context.Context, l list, ids []string) ([]ua.HeldMail, error) {
	all, err := c.Agent.HeldMail(ctx, l.Address)
	if err != nil || len(ids) == 0 {
		return all, err
	}
	var picked []ua.HeldMail
	for _, id := range ids {
		found := slices.DeleteFunc(slices.Clone(all), func(h ua.HeldMail) bool { return id == "" || !strings.HasPrefix(h.ID.String(), strings.ToLower(id)) })
		if len(found) != 1 {
			return nil, fmt.Errorf("%d held messages have an id that starts with %.64q; `ums list held` shows ids", len(found), id)
		}
		picked = append(picked, found[0])
	}
	return picked, nil
}

func (c Commands) held() *cobra.Command {
	return &cobra.Command{
		Use:     "held LIST [ID]",
		Short:   "Show the mail that waits for you, or read one message of it",
		Long:    "Shows the mail that waits for your approval, which is deleted after 30 days. Its From is only what\nthe sender claims.",
		Example: "  ums list held dev\n  ums list held dev 3fq2",
		Args:    cli.Args(1, 2),
		RunE: c.withList(func(ctx context.Context, l list, ids []string) error {
			all, err := c.pick(ctx, l, ids)
			if err != nil {
				return err
			}
			if len(ids) == 1 {
				return c.read(ctx, all[0])
			}
			var results []heldResult
			for _, h := range all {
				results = append(results, showHeld(h))
			}
			c.NoteIfNone(len(results), "No mail is held.")
			return cli.Table(c.Shell, results, "ID DATE REASON FROM SUBJECT", func(h heldResult) []string {
				return []string{h.ID[:10], cli.Time(h.Date), string(h.Reason), h.From, h.Subject}
			})
		}),
	}
}

func (c Commands) read(ctx context.Context, h ua.HeldMail) error {
	const enough = 1 << 20
	result := showHeld(h)
	var text strings.Builder
	err := letter.Read(c.Agent.ReadHeld(ctx, h), letter.Visitor{
		Text: func(piece io.Reader) error {
			_, err := io.Copy(&text, io.LimitReader(piece, enough-int64(text.Len())))
			return err
		},
		Attachment: func(name, _ string, _ io.Reader) error {
			result.Attachments = append(result.Attachments, name)
			return nil
		},
	})
	if err != nil {
		return err
	}
	result.Text = text.String()
	lines := []string{cli.Field("From", h.From+" (not verified)"), cli.Field("Subject", h.Subject), cli.Field("Held as", string(h.Why)), cli.Field("Size", cli.Bytes(h.Size))}
	for _, name := range result.Attachments {
		lines = append(lines, cli.Field("Attachment", name))
	}
	return cli.Print(c.Shell, result, append(lines, strings.Split("\n"+strings.TrimRight(result.Text, "\n"), "\n")...)...)
}

// moderate returns `ums list approve`, or else `ums list reject`.
func (c Commands) moderate(approve bool) *cobra.Command {
	verb, done, short := "reject", "rejected", "Delete held mail, without a word to its sender"
	if approve {
		verb, done, short = "approve", "approved", "Post held mail to the group and its subscribers"
	}
	return &cobra.Command{
		Use: verb + " LIST ID...", Short: short, Example: "  ums list " + verb + " dev 3fq2", Args: cli.Args(2, -1),
		RunE: c.withList(func(ctx context.Context, l list, ids []string) error {
			picked, err := c.pick(ctx, l, ids)
			for i := 0; i < len(picked) && err == nil; i++ {
				if err = c.Agent.Moderate(ctx, picked[i], approve); err == nil {
					err = cli.Print(c.Shell, showHeld(picked[i]), done+" "+client.Short(picked[i].ID))
				}
			}
			return err
		}),
	}
}
