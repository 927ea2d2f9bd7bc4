package compose

import (
	"cmp"
	"context"
	"io"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/internal/reading"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/letter"
)

// Conversion is what a service sends on in a message's place, under its own signature.
type Conversion struct {
	// Body is the new text, which keeps the attachments. With Raw, it is a whole RFC 5322 message.
	Body io.Reader
	Raw  bool
	// Subject replaces the original's.
	Subject string
}

// Convert seals the conversion of a message. It is in that message's thread, and asks for
// answers to go to whoever would have had them.
func (c Composer) Convert(ctx context.Context, id tism.ID, to Conversion) (replica.Sealed, error) {
	if to.Raw {
		return c.SealMail(ctx, to.Body, "")
	}
	var original letter.Header
	draft := letter.Draft{Text: to.Body}
	err := reading.Read(ctx, c.Device, id, letter.Visitor{
		Header: func(h letter.Header) error { original = h; return nil },
		Attachment: func(name, mediaType string, _ io.Reader) error {
			draft.Attachments = append(draft.Attachments, letter.Attachment{Name: name, MediaType: mediaType})
			return nil
		},
	})
	if err != nil {
		return replica.Sealed{}, err
	}
	files := make(chan io.ReadCloser)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go c.streamFiles(ctx, id, files)
	for i := range draft.Attachments {
		draft.Attachments[i].Open = func() (io.ReadCloser, error) {
			if file, ok := <-files; ok {
				return file, nil
			}
			return nil, io.ErrUnexpectedEOF
		}
	}
	original.MessageID = present.IDOf(id, tism.Summary{Type: tism.Mail, MessageID: original.MessageID})
	draft.Header = letter.Reply(original)
	h := &draft.Header
	h.From, h.To, h.Cc, h.ReplyTo = []letter.Mailbox{{Address: string(c.Device.Self.Address())}}, original.To, original.Cc, shownAddresses(answerTo(original))
	h.Subject, h.Date, h.MessageID = cmp.Or(to.Subject, original.Subject), c.Device.Self.Now().Std().Local(), c.newMessageID()
	return c.sealLetter(ctx, draft)
}

// streamFiles gives out a message's attachments in order, in one reading of it, until ctx ends.
func (c Composer) streamFiles(ctx context.Context, id tism.ID, files chan<- io.ReadCloser) {
	defer close(files)
	// A failure reaches whoever reads a file, or waits for the next.
	_ = reading.Read(ctx, c.Device, id, letter.Visitor{Attachment: func(_, _ string, content io.Reader) error {
		r, w := io.Pipe()
		defer context.AfterFunc(ctx, func() { r.Close() })()
		select {
		case files <- r:
		case <-ctx.Done():
			return ctx.Err()
		}
		_, err := io.Copy(w, content)
		w.CloseWithError(err)
		return err
	}})
}
