package talk

import (
	"strings"
	"time"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/ua/desk"
)

const (
	// pause is the silence after which an author is named again.
	pause = 5 * time.Minute
	// A line shows so much of a stored text. The message's own page has the rest.
	maxLineBytes = 4 << 10
	maxLineRows  = 24
	// maxUnasked bounds a message that is fetched for its files, merely by being seen.
	maxUnasked = 16 << 20
)

// line is a post in a chat.
type line struct {
	post
	Position string
	// NewDay and Rule put a heading and the rule for what is new above it. Follows says that
	// it has the author and marks of the one before, and Sought that it was asked for.
	NewDay, Rule, Follows, Sought bool
	Answers                       *parent
	Subject, Text                 string
	Cut                           bool
	// Names are those of its files, and Files is where the script gets them.
	Names             []string
	Files             string
	Invitation, Reply string
}

// parent is what a line answers.
type parent struct {
	post
	URL string
}

func (v visit) lines(posts []desk.Post, o opening) []line {
	lines := make([]line, len(posts))
	for i, p := range posts {
		l := v.line(p)
		l.NewDay, l.Rule, l.Sought = i == 0 || !l.When.SameDay(lines[i-1].When.Time), p.ID == o.rule, p.ID == o.sought
		if !l.NewDay && !l.Rule && l.Answers == nil && l.Subject == "" {
			before := posts[i-1]
			l.Follows = p.From == before.From && p.Trust == before.Trust && p.Via == before.Via && l.Marks == lines[i-1].Marks && p.Time.Sub(before.Time) < pause
		}
		lines[i] = l
	}
	return lines
}

func (v visit) line(p desk.Post) line {
	l := line{post: v.post(p), Position: spell(p.Anchor()), Subject: page.Shown(p.Subject), Text: page.Shown(p.Text), Cut: p.Cut, Names: p.Attachments}
	if q := p.Answers; q != nil {
		l.Answers = &parent{v.post(*q), link.Message(q.ID)}
		if q.In == p.In {
			l.Answers.URL = link.TalkAt(v.Name, q.ID)
		}
		if strings.TrimPrefix(p.Subject, "Re: ") == strings.TrimPrefix(q.Subject, "Re: ") {
			l.Subject = ""
		}
	}
	if p.Loose {
		return l
	}
	if start := abridge(l.Text); start != l.Text {
		l.Text, l.Cut = start, true
	}
	if p.HasInvite() && !p.Own {
		l.Invitation = link.Invitation(p.ID)
	}
	// Until a large body is here, nothing tells of its files.
	if len(p.Attachments) > 0 || p.Cut {
		if m, err := v.Desk.Message(p.ID); err == nil && m.Size <= maxUnasked {
			l.Files = "/talk/files/" + l.ID
		}
	}
	return l
}

func abridge(text string) string {
	if rows := strings.SplitN(text, "\n", maxLineRows+1); len(rows) > maxLineRows {
		text = strings.Join(rows[:maxLineRows], "\n")
	}
	return clip(text, maxLineBytes)
}
