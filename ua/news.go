package ua

import (
	"context"
	"io"
	"iter"
	"time"

	"example.org/ums/ua/internal/news"
	"example.org/ums/ua/internal/spool"
)

type (
	// Newsgroup is a shared target that the user reads, as a newsreader sees it.
	Newsgroup = news.Group
	// Article is a post, with its Number in one newsgroup and its MessageID.
	Article = spool.Article
	// ArticleNumber is that of a post in a newsgroup. It stays when a mail client
	// moves the post, and is never used again, even if the device's cache is lost.
	ArticleNumber = spool.Number
	// ArticleRange selects the articles From one number To another, Backward or not.
	ArticleRange = spool.Range
	// Overview is an Article with the main fields of its header.
	Overview = news.Overview
	// NewsCatalogue is what one newsreader has been told of open targets. Start with the zero value.
	NewsCatalogue = news.Catalogue
)

// MaxArticleNumber is the highest (RFC 3977 section 6).
const MaxArticleNumber = spool.MaxNumber

// Newsgroups returns the user's, by name.
func (a *Agent) Newsgroups() ([]Newsgroup, error) { return news.Groups(a.device) }

// Newsgroup returns one, whose name may be in any letter case.
func (a *Agent) Newsgroup(name string) (Newsgroup, error) { return news.FindGroup(a.device, name) }

// OpenNewsgroups returns those that [Agent.JoinNewsgroup] would join, as if each had one
// article. A call looks up at most 100 that are not yet in the catalogue.
func (a *Agent) OpenNewsgroups(ctx context.Context, known *NewsCatalogue) ([]Newsgroup, error) {
	names, err := a.OpenNames(ctx)
	if err != nil {
		return nil, err
	}
	return known.Groups(ctx, a.device, names)
}

// NewsTime turns a time by this machine's clock into one by the server's, which is what
// a newsgroup's Since and an article's Arrived go by.
func (a *Agent) NewsTime(local time.Time) time.Time {
	return local.Add(time.Until(a.self.Now().Std()))
}

// JoinNewsgroup accepts the colleague's open target that has a newsgroup's name, unless
// the user has had it before.
func (a *Agent) JoinNewsgroup(ctx context.Context, name string) (Newsgroup, error) {
	invite, err := news.OpenInvite(ctx, a.device, name)
	if err == nil {
		_, err = a.Accept(ctx, invite, "")
	}
	if err != nil {
		return Newsgroup{}, err
	}
	a.device.Warn(a.Sync(ctx))
	return a.Newsgroup(name)
}

// Articles yields those in a range, at a cost that follows how many are taken. An
// error ends the list.
func (a *Agent) Articles(g Newsgroup, r ArticleRange) iter.Seq2[Article, error] {
	return news.Articles(a.device, g, r)
}

// Overviews is Articles with what a newsreader lists. It fetches no body.
func (a *Agent) Overviews(g Newsgroup, r ArticleRange) iter.Seq2[Overview, error] {
	return news.Overviews(a.device, g, r)
}

// Overview is that of one article.
func (a *Agent) Overview(article Article) (Overview, error) {
	return news.OverviewOf(a.device, article)
}

// FindArticle returns the one that has a Message-ID, given without brackets. Its
// number is zero.
func (a *Agent) FindArticle(messageID string) (Article, error) { return news.Find(a.device, messageID) }

// OpenArticle returns an article's header, with its empty line, and its body.
// Every line ends in CRLF, and has no other CR, LF or NUL. A large body is fetched
// as it is read, for as long as ctx lasts.
func (a *Agent) OpenArticle(ctx context.Context, article Article) (header string, body io.Reader, _ error) {
	return news.Open(ctx, a.device, article)
}

// PostArticle does what a newsreader's article asks. It posts it to each of its
// newsgroups as one message, mails it to a digest's moderator, or retracts the post
// that it cancels. The user's server has that on disk when it returns, and a
// second try of the same article does nothing more. The result is for the user.
func (a *Agent) PostArticle(ctx context.Context, article io.Reader) (outcome string, _ error) {
	return news.Post(ctx, a.composer(), article, a.JoinNewsgroup)
}
