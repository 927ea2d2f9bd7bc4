package drafts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.org/ums/internal/durable"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
	"example.org/ums/ua/letter"
)

const (
	// forwardField names the message that a draft passes on.
	forwardField = "X-Draft-Forwards"
	// maxCopies is how many of a draft's messages still lead to it, for a list that is out of date.
	maxCopies = 8
)

// File puts a draft in the Drafts folder, in the place of its last copy, unless that has all of it.
func (a Account) File(ctx context.Context, key Key) (Draft, error) {
	release, err := a.occupy(ctx, key, false)
	if err != nil {
		return Draft{}, err
	}
	defer release()
	d, err := a.Get(key)
	if err != nil || !d.Unfiled() {
		return d, err
	}
	filed, id := d.sum(), tism.ID{}
	if d.Fields != (Fields{}) || len(d.Files) > 0 {
		if id, err = a.append(ctx, d); err != nil {
			return d, err
		}
	}
	former := d.Copies
	d, err = a.change(key, func(d *Draft) error {
		d.Copies, d.Filed, d.FiledAt = append(slices.Clone(former[max(len(former)+1-maxCopies, 0):]), id), filed, time.Now()
		return nil
	})
	if err != nil {
		return d, errors.Join(err, a.Unfile(id))
	}
	return d, a.Unfile(former...)
}

func (a Account) append(ctx context.Context, d Draft) (tism.ID, error) {
	folder, err := a.desk.Folder(ua.Drafts)
	if err != nil {
		return tism.ID{}, err
	}
	self := a.desk.Address()
	mail := letter.Draft{Text: strings.NewReader(d.Fields.Text), Attachments: a.Attachments(d), Header: letter.Header{
		From: []letter.Mailbox{{Address: string(self)}}, Subject: d.Fields.Subject,
		MessageID: fmt.Sprintf("%s@%s", NewKey(), self.Domain()), InReplyTo: d.Origin.InReplyTo, References: d.Origin.References,
	}}
	var bcc []letter.Mailbox
	for list, typed := range map[*[]letter.Mailbox]string{&mail.To: d.Fields.To, &mail.Cc: d.Fields.Cc, &bcc: d.Fields.Bcc} {
		if *list, err = a.mailboxes(typed); err != nil {
			return tism.ID{}, err
		}
	}
	var more string
	for _, blind := range bcc { // Each has a line, or a long list would be too long for one.
		more += ",\r\n " + letter.EncodeMailboxes([]letter.Mailbox{blind})
	}
	if more != "" {
		more = "Bcc:" + strings.TrimPrefix(more, ",\r\n") + "\r\n"
	}
	if d.Origin.Forwards != (tism.ID{}) {
		more += letter.TextField(forwardField, d.Origin.Forwards.String())
	}
	r, w := io.Pipe()
	defer r.Close()
	go func() {
		_, err := mail.WriteTo(w)
		w.CloseWithError(err)
	}()
	if _, err := a.desk.Append(ctx, folder.ID, ua.Filing{Mail: io.MultiReader(strings.NewReader(more), r), Flags: []ua.Flag{ua.Drafted, ua.Seen}}); err != nil {
		return tism.ID{}, err
	}
	return a.desk.Identified(mail.MessageID)
}

// mailboxes spells a recipient that is no address, such as a room or half a word, as a group
// with no members (RFC 5322 section 3.4).
func (a Account) mailboxes(typed string) (all []letter.Mailbox, _ error) {
	recipients, err := a.desk.Typed(typed)
	for _, r := range recipients {
		mailbox := letter.Mailbox{Address: r}
		if !strings.Contains(r, "@") || letter.EncodeMailboxes([]letter.Mailbox{mailbox}) == "" {
			mailbox = letter.Mailbox{Name: r}
		}
		all = append(all, mailbox)
	}
	return all, err
}

func typed(groups []letter.Group) string {
	var all []string
	for _, g := range groups {
		if len(g.Members) == 0 && g.Name != "undisclosed-recipients" {
			all = append(all, g.Name)
		}
		for _, m := range g.Members {
			if m.Address == "" {
				m.Address = m.Name
			}
			all = append(all, m.Address)
		}
	}
	return desk.Listed(all...)
}

// Unfile takes messages out of the Drafts folder, if they are there.
func (a Account) Unfile(messages ...tism.ID) error {
	there := slices.DeleteFunc(slices.Clone(messages), func(id tism.ID) bool {
		_, err := a.desk.Message(id)
		return errors.Is(err, wire.NotFound)
	})
	if len(there) == 0 {
		return nil
	}
	return a.desk.RemoveFrom(ua.Drafts, there...)
}

// Peek returns a message in the Drafts folder as a draft, and keeps nothing. Formatted says
// that it has HTML, of which the draft has only the text.
func (a Account) Peek(ctx context.Context, message tism.ID) (_ Draft, formatted bool, _ error) {
	d, err := a.unpack(ctx, message, func(f *File, content io.Reader) (err error) {
		f.Size, err = io.Copy(io.Discard, content)
		return err
	})
	if err != nil {
		return d, false, err
	}
	outline, err := a.desk.Outline(ctx, message)
	return d, err == nil && hasHTML(outline), err
}

func hasHTML(p *letter.Part) bool {
	return p.Type == "text/html" && p.Disposition != "attachment" || p.IsMultipart() && slices.ContainsFunc(p.Parts, hasHTML)
}

// Adopt gives a key the working copy of a message in the Drafts folder, unless it has one.
func (a Account) Adopt(ctx context.Context, key Key, message tism.ID) error {
	release, err := a.occupy(ctx, key, false)
	if err != nil {
		return err
	}
	defer release()
	if _, err := a.Get(key); !errors.Is(err, ErrNone) {
		return err
	}
	m, err := a.desk.Message(message)
	if err != nil {
		return err
	}
	room := min(m.Size, MaxAttached)
	free, err := a.reserve(key, room)
	if err != nil {
		return err
	}
	defer free()
	d, err := a.unpack(ctx, message, func(f *File, content io.Reader) error {
		f.Size = room
		sealed, err := a.receive(f, content)
		if room -= f.Size; err != nil {
			return err
		}
		defer os.Remove(sealed)
		return errors.Join(durable.MkdirAll(a.path(key, "")), os.Rename(sealed, a.path(key, string(f.Key))))
	})
	if d.Key = key; err == nil {
		err = a.Begin(d)
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(a.path(key, "")))
	}
	return nil
}

// unpack reads a message in the Drafts folder, with a function that finds each file's size.
func (a Account) unpack(ctx context.Context, message tism.ID, take func(*File, io.Reader) error) (d Draft, _ error) {
	if m, err := a.desk.Message(message); errors.Is(err, wire.NotFound) || err == nil && m.Folder != ua.Drafts {
		return d, wire.NotFound.Errorf("this draft is no longer in Drafts; it has been changed, sent or discarded elsewhere")
	}
	mail, err := a.desk.Agent.Mail(ctx, message)
	if err != nil {
		return d, err
	}
	if err := a.readHeader(&d, io.NewSectionReader(mail, 0, mail.Size())); err != nil {
		return d, err
	}
	var text strings.Builder
	err = letter.Read(mail, letter.Visitor{
		Text: func(piece io.Reader) error {
			if text.Len() > 0 && !strings.HasSuffix(text.String(), "\n") {
				text.WriteByte('\n')
			}
			_, err := io.Copy(&text, io.LimitReader(piece, int64(MaxText+1-text.Len())))
			return err
		},
		Attachment: func(name, mediaType string, content io.Reader) error {
			f := File{Key: KeyOf(message.String(), strconv.Itoa(len(d.Files))), Name: name, MediaType: mediaType}
			if err := take(&f, content); err != nil {
				return err
			}
			err := d.takes(f.Size)
			d.Files = append(d.Files, f)
			return err
		},
	})
	if d.Fields.Text = text.String(); errors.Is(err, wire.TooLarge) || d.Fields.check() != nil {
		return d, wire.TooLarge.Errorf("this draft is too large for a browser; finish it in the program that began it")
	}
	d.Copies, d.Filed, d.FiledAt = []tism.ID{message}, d.sum(), time.Now()
	return d, err
}

func (a Account) readHeader(d *Draft, mail io.Reader) error {
	block, raw, err := letter.ReadRawBlock(mail)
	if err != nil {
		return err
	}
	outline, err := letter.Outline(strings.NewReader(string(raw)))
	if err != nil {
		return err
	}
	e, h := outline.Envelope, block.Header()
	d.Fields = Fields{To: typed(e.To), Cc: typed(e.Cc), Bcc: typed(e.Bcc), Subject: e.Subject}
	d.Origin = Origin{InReplyTo: h.InReplyTo, References: h.References}
	for _, value := range block.Values(forwardField) {
		d.Origin.Forwards, _ = tism.ParseID(strings.TrimSpace(value)) // Any other value names nothing.
	}
	if h.IsAnswer() && h.Parent() != "" {
		d.Origin.Answers, err = a.desk.Identified(h.Parent())
	}
	return err
}
