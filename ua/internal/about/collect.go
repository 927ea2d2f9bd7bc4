package about

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/intake"
	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/letter"
)

// anonymous is the name in the From of a note.
const anonymous = "Anonymous"

// Collect turns the notes that wait at the server into messages in the user's inbox,
// which the next page of the feed brings.
func Collect(ctx context.Context, d *device.Device) error {
	// One sync takes no more than this, and leaves the rest to the next.
	const maxPages = 16
	if err := refresh(ctx, d); err != nil {
		return fmt.Errorf("giving your offers new keys: %w", err)
	}
	for range maxPages {
		page, err := wire.Notes.Call(ctx, d.Home, wire.Nothing{})
		if err != nil || len(page) == 0 {
			return err
		}
		for _, n := range page {
			if _, err := file(ctx, d, n); err != nil {
				return fmt.Errorf("a question or an answer has to wait at your server: %w", err)
			}
		}
	}
	return nil
}

// file exchanges a note for a message, unless another device has done so, and returns the
// one that it made. It drops a note that does not open: whoever has seen a trail can send one.
func file(ctx context.Context, d *device.Device, n wire.KeptNote) (none tism.ID, _ error) {
	if n.Leaver != nil {
		return none, fileLeaver(ctx, d, n)
	}
	c, s, unreadable := open(d.Self, n.Note)
	if unreadable != nil {
		_, err := wire.FileNote.Call(ctx, d.Home, wire.NoteFiling{ID: n.ID})
		return none, err
	}
	var mail bytes.Buffer
	if _, err := written(n, c, s).WriteTo(&mail); err != nil {
		return none, err
	}
	porter := d.Porter()
	parcel, err := porter.Seal(ctx, &mail, tism.Note)
	if err != nil {
		return none, err
	}
	defer parcel.Close()
	post, err := porter.Prepare(ctx, intake.Post{Parcel: parcel, To: d.Self.Own})
	if err != nil {
		return none, err
	}
	memo := keys.Secret(d.Self.Account).Cipher(memoLabel).Seal(codec.Encode(c.Back), n.ID[:])
	if _, err = wire.FileNote.Call(ctx, d.Home, wire.NoteFiling{ID: n.ID, Item: &post.Item, Memo: memo}); err != nil {
		return none, err
	}
	return parcel.TISM.ID(), nil
}

// written returns a note as mail. It has no To, since a mail client may quote the header
// in an answer; and nothing of the sender's is in the header but a question's first words.
func written(n wire.KeptNote, c content, s stub) letter.Draft {
	from := n.ID.String() + "@" + address.NoteDomain
	header := letter.Header{
		From: []letter.Mailbox{{Name: anonymous, Address: from}}, Date: n.Arrived.Std(),
		Subject: s.Subject, MessageID: from, InReplyTo: s.Parent,
	}
	text := c.Text
	if s == (stub{}) {
		header.Subject = "Question: " + gist(c.Text, c.Filter.String())
		text = strings.TrimRight(cmp.Or(c.Text, c.Filter.String()), "\n") + "\n\n" + signatureMark +
			"\nSomeone asks this of whoever knows about: " + c.Filter.String() +
			"\nIf you reply, they get your text, without your name or address.\n"
	}
	return letter.Draft{Header: header, Text: strings.NewReader(text)}
}

// gist returns the first words of a question, on one line.
func gist(text, otherwise string) string {
	return present.SubjectOf(tism.Summary{Preview: cmp.Or(strings.TrimSpace(text), otherwise)})
}
