package talk

import (
	"errors"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/letter"
)

// The bounds on what a post shows.
const (
	// MaxText is in bytes.
	MaxText        = 32 << 10
	maxAttachments = 100
	maxFileName    = 255
)

// Post is a message in a conversation. Its texts are valid UTF-8, and otherwise as a
// stranger wrote them, with any line break or control code: escape them.
type Post struct {
	ID tism.ID
	// In names the conversation.
	In string
	// Time is when it was posted, by its poster's clock. No two posts from one device
	// have the same, to the microsecond.
	Time time.Time
	// From signed it, unless Trust says that it is unsigned. Show any other trust than
	// verified, or one person can pass for another.
	From  keys.Address
	Trust people.Trust
	// Via posted it here, if that was someone else, and ViaTrust is in them.
	Via      keys.Address
	ViaTrust people.Trust
	// Origin says how mail came that its signer did not write. Carriage says how it went
	// to its recipients, if the user sent it and has it in Sent.
	Origin   tism.Origin
	Carriage target.Carriage
	// Own says that the user posted it, on any device.
	Own     bool
	Subject string
	// Text is plain, of mail too, with LF line ends. Cut says that the message has more.
	Text string
	Cut  bool
	// Attachments has the names of its files, which are not safe for a file system.
	Attachments []string
	// Parent is what it answers, or zero if the user has no such message.
	Parent tism.ID
	Unread bool
	// Unstored marks a post to a live target, which is in no history.
	Unstored bool
	// Status is how far an own post has come, if this device knows. Reason says why it
	// has failed or is waiting.
	Status wire.Status
	Reason error
}

// Point returns the post's place in its conversation.
func (p Post) Point() Point { return Point{p.Time, p.ID} }

// Fill sets the post's text and attachments from a body. If that cannot be read to
// its end, the post is cut, and has no less than the summary's preview.
func (p *Post) Fill(summary tism.Summary, body io.Reader) {
	var text strings.Builder
	take := func(piece io.Reader) error {
		if so := text.String(); so != "" && !strings.HasSuffix(so, "\n") {
			text.WriteByte('\n')
		}
		_, err := io.CopyBuffer(&text, io.LimitReader(piece, int64(MaxText+1-text.Len())), make([]byte, 1<<10))
		return err
	}
	attach := func(name, _ string, _ io.Reader) error {
		if len(p.Attachments) == maxAttachments {
			return errMore
		}
		p.Attachments = append(p.Attachments, clip(name, maxFileName))
		return nil
	}
	err := errMore
	switch summary.Type {
	case tism.Text:
		err = take(body)
	case tism.Mail:
		err = letter.Read(body, letter.Visitor{Text: take, Attachment: attach})
	}
	p.Subject, p.Text = summary.Subject, strings.ReplaceAll(strings.ToValidUTF8(text.String(), "\uFFFD"), "\r\n", "\n")
	if err != nil && len(p.Text) < len(summary.Preview) {
		p.Text = summary.Preview
	}
	p.Cut = err != nil || max(text.Len(), len(p.Text)) > MaxText
	p.Text = strings.TrimRight(clip(p.Text, MaxText), "\r\n")
}

// errMore ends the reading of a body that has more than a post shows.
var errMore = errors.New("the message goes on")

// unread stands for the part of a body that is not to be fetched.
type unread struct{}

func (unread) Read([]byte) (int, error) { return 0, errMore }

// clip returns valid text of at most limit bytes.
func clip(text string, limit int) string {
	if text = strings.ToValidUTF8(text, "\uFFFD"); len(text) <= limit {
		return text
	}
	for !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}
