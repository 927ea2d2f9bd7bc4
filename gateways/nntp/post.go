package nntp

import (
	"cmp"
	"errors"
	"io"
	"math"
	"strings"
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
	paced := s.config.Gate.Pace(s.ctx, s.user.Address(), article)
	outcome, refused := s.user.PostArticle(s.ctx, paced)
	paced.Done()
	switch _, err := io.Copy(io.Discard, article); {
	case errors.Is(err, errTooLong):
		return s.cutOff(article)
	case err != nil:
		return err
	case refused == nil:
		return s.reply(240, "%s", brief(outcome))
	case errors.Is(refused, ua.ErrOffline):
		return refusal{441, "Your ums server is out of reach; post the article again later"}
	}
	_, keyChanged := errors.AsType[*ua.KeyChangedError](refused)
	if _, told := errors.AsType[*wire.Error](refused); !told && !keyChanged {
		s.config.Log.Warn("an article could not be posted", "error", refused)
		return refusal{441, "Posting failed here; try again later, or see the log"}
	}
	return refusal{441, brief(refused.Error())}
}

// cutOff refuses an article that is too long, and ends the session. It lets the rest come
// for a while, since a client that finds the connection closed never reads why.
func (s *session) cutOff(article *unstuffer) error {
	limit := humanize.IBytes(uint64(s.config.MaxArticle))
	if cmp.Or(s.reply(441, "An article may be %s at most; `ums send` takes larger files", limit), s.out.Flush()) == nil {
		s.raw.until, article.room, article.err = time.Now().Add(s.config.Patience), math.MaxInt64, nil
		_, _ = io.Copy(io.Discard, article) // The connection ends either way.
	}
	return broken{errTooLong}
}

// brief cuts a text to what fits in a status line (RFC 3977 section 3.1).
func brief(text string) string {
	const most = 512 - len("441 \r\n")
	return strings.ToValidUTF8(text[:min(len(text), most)], "")
}
