package desk

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"example.org/ums/ua"
	"example.org/ums/ua/letter"
)

// The bounds on the text that is read on the screen, on that which is quoted, and on
// the files that are listed.
const (
	maxLetter = 1 << 20
	maxQuote  = 32 << 10
	maxFiles  = 1000
)

// Letter is a post with all of its text, and its header.
type Letter struct {
	Post
	Cc []string
	// Claims has those whom its header names as its author, and who did not sign it.
	Claims []string
	// Sizes has that of each attachment.
	Sizes []int64
}

// Letter reads a whole post, and fetches it if need be.
func (d *Desk) Letter(ctx context.Context, p Post) (Letter, error) {
	l := Letter{Post: p}
	if p.Loose && p.Sent.Err() == nil {
		return l, nil
	}
	m, err := d.Message(p.ID)
	if err != nil {
		return l, err
	}
	l.Attachments, l.Cut = nil, false
	var text strings.Builder
	err = d.Read(ctx, p.ID, letter.Visitor{
		Header: func(h letter.Header) error { l.head(h, m); return nil },
		Text: func(piece io.Reader) error {
			if text.Len() > 0 && !strings.HasSuffix(text.String(), "\n") {
				text.WriteByte('\n')
			}
			_, err := io.Copy(&text, io.LimitReader(piece, int64(maxLetter+1-text.Len())))
			return err
		},
		Attachment: func(name, _ string, content io.Reader) error {
			size, err := io.Copy(io.Discard, content)
			if l.Cut = len(l.Sizes) == maxFiles; !l.Cut {
				l.Attachments, l.Sizes = append(l.Attachments, name), append(l.Sizes, size)
			}
			return err
		},
	})
	l.Text, l.Cut = text.String(), l.Cut || text.Len() > maxLetter
	return l, err
}

func (l *Letter) head(h letter.Header, m ua.Message) {
	l.Subject, l.Cc = cmp.Or(h.Subject, l.Subject), names(h.Cc)
	if l.To = names(h.To); len(l.To) == 0 {
		l.To = m.To
	}
	for _, claimed := range h.From {
		if m.Trust != ua.Unsigned && !m.MayBeFrom(claimed.Address) {
			l.Claims = append(l.Claims, "to be from "+claimed.String()+", who did not sign it")
		}
	}
}

func names(mailboxes []letter.Mailbox) (all []string) {
	for _, mailbox := range mailboxes {
		all = append(all, mailbox.String())
	}
	return all
}

// Answer is how a reply begins.
type Answer struct {
	To      []string
	Subject string
	// Quote is the text to begin with. Most of it is a stranger's.
	Quote string
}

// Answer begins a reply, for a user in some time zone.
func (d *Desk) Answer(ctx context.Context, to Original, zone *time.Location) (a Answer, err error) {
	if to.In != "" {
		a.To = []string{to.In}
	} else if a.To, err = d.Addressees(ctx, to.ID, to.All); err != nil {
		return a, err
	}
	p, err := d.Find(to.ID)
	if err != nil {
		return a, err
	}
	if p.Subject != "" {
		a.Subject = letter.Reply(letter.Header{Subject: p.Subject}).Subject
	}
	if whole, err := d.Letter(ctx, p); err == nil { // Offline, its start will do.
		p = whole.Post
	}
	quote, err := io.ReadAll(letter.Quote(strings.NewReader(strings.ToValidUTF8(p.Text[:min(len(p.Text), maxQuote)], ""))))
	a.Quote = fmt.Sprintf("\n\nOn %s, %s wrote:\n%s", p.Time.In(zone).Format("2006-01-02 15:04"), p.From, quote)
	return a, err
}
