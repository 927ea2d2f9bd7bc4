package talk

import (
	"strings"
	"unicode/utf8"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/compose"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/letter"
)

// MaxLines bounds the lines that are said at once.
const MaxLines = 1000

// Line is something to say.
type Line struct {
	// Text is UTF-8, and not empty. It may have line breaks.
	Text string
	// Parent is the post that it answers, if any.
	Parent tism.ID
}

// Script checks lines, and finds what each of them answers.
func Script(s device.Tx, in Venue, lines []Line) ([]compose.Line, error) {
	if len(lines) > MaxLines {
		return nil, wire.TooLarge.Errorf("%d lines; say up to %d at a time", len(lines), MaxLines)
	}
	script := make([]compose.Line, len(lines))
	for i, line := range lines {
		switch {
		case len(line.Text) > MaxText:
			return nil, wire.TooLarge.Errorf("a line may have %d KiB at most; `ums send` takes any length", MaxText>>10)
		case line.Text == "" || !utf8.ValidString(line.Text):
			return nil, wire.Invalid.Errorf("a line must be text in UTF-8, and not empty")
		}
		if script[i].Text = line.Text; line.Parent != (tism.ID{}) {
			script[i].Answered = answered(s, in, line.Parent)
		}
	}
	return script, nil
}

// answered returns what a line takes from its parent. One that is not here is taken
// for plain text, and one from another conversation keeps its subject to itself.
func answered(s device.Tx, in Venue, parent tism.ID) letter.Header {
	m, _ := s.Message(parent)
	header := letter.Header{MessageID: shelf.Identifier(parent, m.Head.Summary)}
	if _, here := m.Part(in.Name); here {
		header.Subject, header.InReplyTo = m.Head.Subject, m.Head.Parent
	}
	return header
}

// Said returns the post that a line has become, without its status.
func (t Talk) Said(in Venue, id tism.ID, line Line) Post {
	return Post{
		ID: id, In: in.String(), Time: id.Time().Std(), From: t.Device.Self.Address(), Trust: people.Verified, Own: true,
		Text: strings.TrimRight(strings.ReplaceAll(line.Text, "\r\n", "\n"), "\r\n"), Parent: line.Parent,
		Unstored: in.Target.Access != nil && in.Target.Descriptor.Unstored,
	}
}

// outgoing returns what a delivery tells of its post.
func outgoing(s device.Tx, in Venue, d outbox.Delivery) Post {
	p := Post{
		ID: d.Message, In: in.String(), Time: d.Message.Time().Std(), From: s.Self.Address(), Trust: people.Verified, Own: true,
		Text: d.Subject, Status: d.Status,
	}
	if d.Reason != nil {
		p.Reason = d.Reason
	}
	return p
}
