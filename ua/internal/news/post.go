package news

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/compose"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/letter"
)

// maxGroups bounds the newsgroups of one article.
const maxGroups = 20

// localFields are dropped from what is posted. They tell of the poster's machine,
// or have the poster's own names for targets, which other readers may not know of.
var localFields = []string{
	"Newsgroups", "Followup-To", present.FollowupField, "Path", "Xref", "Lines", "Approved", "Sender",
	"Injection-Date", "Injection-Info", "NNTP-Posting-Date", "NNTP-Posting-Host", "X-Trace",
}

// Post does what a proto-article asks (RFC 5537 section 3.4), and says what that was.
// It has the user join any of its groups that is not yet theirs.
func Post(ctx context.Context, c compose.Composer, article io.Reader, join Joiner) (outcome string, _ error) {
	content := sha256.New()
	header, rest, err := letter.ReadBlock(io.TeeReader(article, content))
	switch {
	case errors.Is(err, letter.ErrLongHeader):
		return "", wire.TooLarge.Wrap(err)
	case err != nil:
		return "", err
	case !header.Complete():
		return "", wire.Invalid.Errorf("the header has a line that is no field; put an empty line before the text")
	case header.Count("Control")+header.Count("Also-Control")+header.Count("Supersedes") > 0:
		return control(ctx, c, header, rest)
	}
	names := splitNames(header.Values("Newsgroups"))
	if len(names) == 0 || len(names) > maxGroups {
		return "", wire.Invalid.Errorf("an article needs a Newsgroups: header with 1 to %d names", maxGroups)
	}
	all, err := rollWith(ctx, c.Device, names, join)
	if err != nil {
		return "", err
	}
	to, err := all.destination(names)
	if err != nil {
		return "", err
	}
	try := attempt{Dated: header.Count("Date") > 0}
	if try.MessageID, err = claimedID(header); err != nil {
		return "", err
	}
	if err := all.prepare(header, to); err != nil {
		return "", err
	}
	posting, err := seal(ctx, c, to, io.MultiReader(bytes.NewReader(header.Bytes()), rest))
	if err != nil {
		return "", err
	}
	try.Content = keys.Hash(content.Sum(nil))
	id, err := postOnce(ctx, c.Device, try, posting)
	if err != nil {
		return "", err
	}
	return to.await(ctx, c.Device, id)
}

// Joiner makes an open newsgroup the user's.
type Joiner func(ctx context.Context, name string) (Group, error)

// rollWith returns the user's groups, once some are among them.
func rollWith(ctx context.Context, d *device.Device, names []string, join Joiner) (roll, error) {
	all, err := Groups(d)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if _, missing := roll(all).named(name); missing != nil {
			g, err := join(ctx, name)
			if err != nil {
				return nil, err
			}
			all = append(all, g)
		}
	}
	return all, nil
}

func seal(ctx context.Context, c compose.Composer, to destination, mail io.Reader) (posting device.Posting, _ error) {
	job, err := c.Article(ctx, to.recipients(), mail)
	if err == nil {
		posting, err = c.Address(ctx, job)
	}
	if err == nil {
		posting.Messages, err = c.Seal(ctx, job, posting)
	}
	return posting, err
}

// claimedID returns the Message-ID that an article comes with, if it has any.
func claimedID(header *letter.Block) (string, error) {
	given, id := header.Values("Message-ID"), header.Header().MessageID
	if len(given) > 0 && (len(given) > 1 || present.IDOf(tism.ID{}, tism.Summary{Type: tism.Mail, MessageID: id}) != id) {
		return "", wire.Invalid.Errorf("the Message-ID must be like <unique@example.org>, in 250 bytes at most; leave it out to be given one")
	}
	return id, nil
}

// destination is the groups that an article is for.
type destination struct {
	groups []Group
	// moderator gets it in their place, if set.
	moderator keys.Address
}

func (all roll) destination(names []string) (to destination, _ error) {
	for _, name := range names {
		g, err := all.named(name)
		switch {
		case err != nil:
			return to, err
		case g.Posts:
		case !g.Moderated || g.held.Title.Owner == "" || g.held.Posts():
			return to, wire.Denied.Errorf("you may read %s, and not post to it; answer its author by mail", g.Name)
		case len(names) > 1:
			return to, wire.Denied.Errorf("%s is moderated; post to it alone, and its owner gets the article by mail", g.Name)
		default:
			to.moderator = g.held.Title.Owner
		}
		to.groups = append(to.groups, g)
	}
	return to, nil
}

func (to destination) recipients() (all []string) {
	if to.moderator != "" {
		return []string{string(to.moderator)}
	}
	for _, g := range to.groups {
		all = append(all, g.held.ID.String())
	}
	return all
}

// prepare makes a newsreader's header one for every kind of client.
func (all roll) prepare(header *letter.Block, to destination) error {
	followups, err := all.sealFollowups(splitNames(header.Values("Followup-To")))
	if err != nil {
		return err
	}
	for _, name := range localFields {
		header.Delete(name)
	}
	if followups != "" {
		header.Append(present.FollowupField, followups)
	}
	if thread := header.Header(); thread.InReplyTo == "" && len(thread.References) > 0 {
		header.Append("In-Reply-To", "<"+thread.References[len(thread.References)-1]+">")
	}
	if to.moderator != "" { // RFC 5537 section 3.5.1
		header.Delete("To")
		header.Append("To", string(to.moderator))
		header.Append("Comments", letter.EncodeText("for the digest "+to.groups[0].held.Title.Name+"; `ums forward` puts it there"))
	}
	return nil
}
