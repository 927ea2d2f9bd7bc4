package lists

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/letter"
)

// Letter is one subscriber's mail.
type Letter struct {
	ReturnPath string
	// Open reads it from its start. It has CR and LF only as a pair.
	Open func() (io.Reader, error)
}

// Compose makes the mail for a consignment that has a mailing. An error without a
// kind means that the post cannot be read.
func (m *Manager) Compose(ctx context.Context, c wire.Consignment) (Letter, error) {
	item, mailing := c.Items[0], *c.Mailing
	post, err := m.Mailbox.Open(item)
	if err != nil {
		return Letter{}, err
	}
	list, fields := mailing.List, m.listFields(mailing)
	mail := Letter{ReturnPath: m.personal(list, bounces, mailing.To).String()}
	if mailing.Post == (target.EntryID{}) {
		mail.Open = func() (io.Reader, error) { return withFields(post.Body(c.Chunks), fields) }
		return mail, nil
	}
	message := present.Message{ID: item.Entry.Pointer.TISM, Summary: post.Summary, Signer: post.Author.Address, Size: item.TISM.Size}
	body := item.TISM.BodyAt(post.Key, c.Chunks)
	if message.Type == tism.Mail {
		if err := refuseEcho(body, list); err != nil {
			return Letter{}, err
		}
	}
	if limit := m.MaxSize.Load(); limit > 0 && message.Size > limit {
		message, body = excerpt(message)
	}
	name, err := m.byline(ctx, post.Head)
	// From is the list's own, so that it passes DMARC whatever the author's domain says.
	form := present.List{Address: string(list), From: string(list), Name: name + " via " + string(list.Name()), Fields: fields}
	mail.Open = func() (io.Reader, error) { return message.ListMail(body, form) }
	return mail, err
}

func withFields(mail io.Reader, fields [][2]string) (io.Reader, error) {
	return present.RewriteHeader(mail, func(header *letter.Block) error {
		for _, field := range fields {
			header.Append(field[0], field[1])
		}
		return nil
	})
}

// refuseEcho keeps in the group what a member's mail program has sent there by itself.
func refuseEcho(mail *io.SectionReader, list keys.Address) error {
	header, _, err := letter.ReadBlock(io.NewSectionReader(mail, 0, mail.Size()))
	ours := func(value string) bool { return strings.Contains(strings.ToLower(value), listID(list)) }
	switch {
	case errors.Is(err, letter.ErrLongHeader):
		return nil
	case err == nil && (autoReply(header) || slices.ContainsFunc(header.Values("List-Id"), ours)):
		return wire.Cancelled.Errorf("an automatic reply, or the list's own mail")
	}
	return err
}

// excerpt stands in for a post that is too large to be mailed.
func excerpt(post present.Message) (present.Message, *io.SectionReader) {
	text := fmt.Sprintf("%s\n\n[That is only the start. The post has %s, which is more than this list sends by mail.]\n", post.Preview, humanize.IBytes(uint64(post.Size)))
	if post.Type != tism.Mail {
		return post, present.Text(text)
	}
	return post, present.Text("Content-Type: text/plain; charset=utf-8\r\nContent-Transfer-Encoding: 8bit\r\n\r\n" + text)
}

// listID follows RFC 2919 section 2.
func listID(list keys.Address) string {
	return "<" + string(list.Name()) + "." + string(list.Domain()) + ">"
}

// listFields follows RFC 2369 section 3, and RFC 8058 section 3.1.
func (m *Manager) listFields(mailing wire.Mailing) [][2]string {
	list := mailing.List
	fields := [][2]string{{"List-Id", listID(list)}, {"Precedence", "list"}, {"X-Auto-Response-Suppress", "OOF, AutoReply"}}
	if mailing.To.State != wire.Subscribed {
		return fields
	}
	mailto := func(command Command) string { return "<mailto:" + Address{List: list, Command: command}.String() + ">" }
	leave := m.personal(list, Unsubscribe, mailing.To)
	ways := "<mailto:" + leave.String() + "?subject=unsubscribe>"
	if m.Site != "" {
		ways = "<" + m.Site + leave.Path() + ">, " + ways
		fields = append(fields, [2]string{"List-Unsubscribe-Post", "List-Unsubscribe=One-Click"})
	}
	return append(fields, [][2]string{{"List-Unsubscribe", ways}, {"List-Post", mailto(post)}, {"List-Owner", mailto(owner)}, {"List-Subscribe", mailto(subscribe)}}...)
}
