package ua

import (
	"context"
	"io"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/internal/reading"
)

// Newsgroup is where an article stands: its Server, the group's Name, and its Number.
type Newsgroup = present.Newsgroup

// Overview has the values of an article's Subject, From, Date, MessageID, References
// and Xref, each fit for a line of OVER, and estimates of its Bytes and Lines.
type Overview = present.Overview

// Overview returns that of [Agent.Article]. It fetches nothing.
func (a *Agent) Overview(id tism.ID, in Newsgroup) (Overview, error) {
	return viewFull(a, func(s session) (Overview, error) {
		m, err := s.Message(id)
		if err != nil {
			return Overview{}, err
		}
		return m.Presented(nil).Overview(in), nil
	})
}

// Article returns a message as a news article: a header with its empty line, and a
// body that is fetched as it is read, for as long as ctx lasts. Both have CRLF line
// ends and no NUL. Dots are not stuffed.
func (a *Agent) Article(ctx context.Context, id tism.ID, in Newsgroup) (header string, body io.Reader, _ error) {
	m, sealed, err := reading.Open(ctx, a.device, id, nil)
	if err != nil {
		return "", nil, err
	}
	return m.Article(sealed, in)
}
