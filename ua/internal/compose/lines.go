package compose

import (
	"context"
	"strings"

	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/letter"
)

// Line is a plain text, with the Subject and Message-ID of what it answers, if anything.
type Line struct {
	Text     string
	Answered letter.Header
}

// Lines is the job of saying each of some lines in a conversation.
func (c Composer) Lines(to string, lines []Line) Job {
	return c.job([]string{to}, func(ctx context.Context, internet bool) ([]replica.Sealed, error) {
		return c.sealLines(ctx, to, lines, internet)
	})
}

// SealLines seals lines for a target, with no job.
func (c Composer) SealLines(ctx context.Context, lines []Line) ([]replica.Sealed, error) {
	return c.sealLines(ctx, "", lines, false)
}

func (c Composer) sealLines(ctx context.Context, to string, lines []Line, internet bool) (all []replica.Sealed, err error) {
	all = make([]replica.Sealed, len(lines))
	for i := 0; i < len(lines) && err == nil; i++ {
		all[i], err = c.sealLine(ctx, to, lines[i], internet)
	}
	return all, err
}

func (c Composer) sealLine(ctx context.Context, to string, line Line, internet bool) (replica.Sealed, error) {
	header, text := letter.Reply(line.Answered), strings.NewReader(line.Text)
	if line.Answered.Subject == "" {
		header.Subject = ""
	}
	if internet {
		return c.sealDraft(ctx, Draft{To: []string{to}, Text: text}, header)
	}
	summary := textSummary(header.Subject, line.Text)
	summary.Parent = header.InReplyTo
	return c.Device.SealWith(ctx, c.Strategy, summary, text)
}
