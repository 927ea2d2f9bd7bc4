package compose

import (
	"context"
	"strings"

	"example.org/ums/tism"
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
	return c.job([]string{to}, func(ctx context.Context, internet bool) (all []replica.Sealed, err error) {
		all = make([]replica.Sealed, len(lines))
		for i := 0; i < len(lines) && err == nil; i++ {
			all[i], err = c.sealLine(ctx, to, lines[i], internet)
		}
		return all, err
	})
}

func (c Composer) sealLine(ctx context.Context, to string, line Line, internet bool) (replica.Sealed, error) {
	text := strings.NewReader(line.Text)
	if internet {
		return c.sealDraft(ctx, Draft{To: []string{to}, Text: text}, line.header())
	}
	return c.Device.SealWith(ctx, c.Strategy, line.Summary(), text)
}

func (l Line) header() letter.Header {
	header := letter.Reply(l.Answered)
	if l.Answered.Subject == "" {
		header.Subject = ""
	}
	return header
}

// Summary returns that of the line as plain text.
func (l Line) Summary() tism.Summary {
	header := l.header()
	summary := textSummary(header.Subject, l.Text)
	summary.Parent = header.InReplyTo
	return summary
}
