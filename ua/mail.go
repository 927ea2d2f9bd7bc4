package ua

import (
	"context"
	"io"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/reading"
	"example.org/ums/ua/internal/search"
	"example.org/ums/ua/letter"
)

// Mail returns a message as a mail client gets it: header fields that say how it
// came and who signed it, and then its own bytes, in which only fields that would
// contradict those are renamed. Plain text is given a header. On one device the
// bytes never change. A large body is read a chunk at a time, for as long as ctx lasts.
func (a *Agent) Mail(ctx context.Context, id tism.ID) (*io.SectionReader, error) {
	return reading.Mail(ctx, a.device, id, nil)
}

// MailOf is Mail for one copy. That of a post in a shared target has a Reply-To
// which posts there, if the user may.
func (a *Agent) MailOf(ctx context.Context, c Copy) (*io.SectionReader, error) {
	m, err := a.stored(c)
	if err != nil {
		return nil, err
	}
	return m.Mail(ctx, a.device, c.board)
}

// MailSize returns the size of [Agent.MailOf]. It opens only mail that was signed by
// its author, and only as far as the header.
func (a *Agent) MailSize(ctx context.Context, c Copy) (int64, error) {
	if c.exact {
		return c.size, nil
	}
	if c.card != nil {
		return c.card.Size, nil
	}
	mail, err := a.MailOf(ctx, c)
	if err != nil {
		return 0, err
	}
	return mail.Size(), nil
}

// Outline returns the parts of [Agent.Mail]. It opens the message only if that has
// not been indexed yet.
func (a *Agent) Outline(ctx context.Context, id tism.ID) (*letter.Part, error) {
	return search.Index(a.device, search.Reading).Outline(ctx, id)
}

// Heading is [Agent.Outline] for one who needs only the envelope. It fetches no more
// of a large message than has its header.
func (a *Agent) Heading(ctx context.Context, id tism.ID) (*letter.Part, error) {
	return search.Index(a.device, search.Reading).Heading(ctx, id)
}

// HeaderOf returns the header of [Agent.MailOf], with its empty line. That of a large
// message is as a rule in its head, and nothing is then fetched.
func (a *Agent) HeaderOf(ctx context.Context, c Copy) (*io.SectionReader, error) {
	m, err := a.stored(c)
	if err != nil {
		return nil, err
	}
	return m.Presented(c.board).Header(m.BodyAt(ctx, a.device))
}

// OutlineOf is [Agent.PartsOf] for a listing. That of a large post is as a rule in its
// head, and nothing is then fetched.
func (a *Agent) OutlineOf(ctx context.Context, c Copy) (*letter.Part, error) {
	if c.board != nil && c.size > tism.MaxSmall {
		m, err := a.stored(c)
		if err != nil {
			return nil, err
		}
		heading, err := m.Heading(ctx, a.device, c.board)
		if err != nil {
			return nil, err
		}
		if told := m.Presented(c.board).Outline(heading); told != nil {
			return told, nil
		}
	}
	return a.PartsOf(ctx, c)
}

// PartsOf is [Agent.Outline] for [Agent.MailOf]. It refuses a post whose head has
// told [Agent.OutlineOf] something else.
func (a *Agent) PartsOf(ctx context.Context, c Copy) (*letter.Part, error) {
	if kept := c.keptOutline(); kept != nil {
		return kept, nil
	}
	if c.board == nil && (c.stored == nil || c.stored.Size > tism.MaxSmall) {
		return a.Outline(ctx, c.Message)
	}
	m, err := a.stored(c)
	if err != nil {
		return nil, err
	}
	return m.Parts(ctx, a.device, c.board, a.Outline)
}

// HeadingOf is [Agent.Heading] for [Agent.MailOf].
func (a *Agent) HeadingOf(ctx context.Context, c Copy) (*letter.Part, error) {
	if kept := c.keptOutline(); kept != nil {
		return kept, nil
	}
	m, err := a.stored(c)
	if err != nil {
		return nil, err
	}
	return m.Heading(ctx, a.device, c.board)
}
