package nntp

import (
	"cmp"
	"errors"
	"io"
	"time"

	"github.com/dustin/go-humanize"

	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// post is that of RFC 3977, section 6.3.1. The article is sealed as it arrives.
func (s *session) post([]string) error {
	if err := cmp.Or(s.reply(340, "Send the article, and then a line with only a dot"), s.out.Flush()); err != nil {
		return broken{err}
	}
	s.raw.until = time.Time{}
	article := &unstuffer{in: s.in, room: s.config.MaxArticle, bareLF: s.bareLF}
	outcome, refused := s.user.PostArticle(s.ctx, article)
	switch _, err := io.Copy(io.Discard, article); {
	case errors.Is(err, errTooLong):
		return farewell{441, "An article may be " + humanize.IBytes(uint64(s.config.MaxArticle)) + " at most; `ums send` takes larger files"}
	case err != nil:
		return err
	case refused == nil:
		return s.reply(240, "%s", outcome)
	case errors.Is(refused, ua.ErrOffline):
		return refusal{441, "Your ums server is out of reach; post the article again later"}
	}
	_, keyChanged := errors.AsType[*ua.KeyChangedError](refused)
	if _, told := errors.AsType[*wire.Error](refused); !told && !keyChanged {
		s.config.Log.Warn("an article could not be posted", "error", refused)
		return refusal{441, "Posting failed here; try again later, or see the log"}
	}
	return refusal{441, refused.Error()}
}
