package about

import (
	"context"
	"io"
	"slices"
	"strings"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/letter"
)

// Carry sends the text of a delivery to the anonymous sender whom its address stands for,
// and returns once their server has it on disk. However often it is called, they get it once.
func Carry(ctx context.Context, d *device.Device, delivery outbox.Delivery, t *tism.TISM) error {
	id, _ := delivery.Recipient().Note()
	memo, err := wire.FindNote.Call(ctx, d.Home, id)
	if err != nil {
		return err
	}
	var to wire.NoteKey
	plain, _, err := unseal(d.Self, memoLabel, memo, id[:])
	if err != nil || codec.DecodeLoose(plain, &to) != nil {
		return wire.Invalid.Errorf("your server has lost the key for this sender")
	}
	text, err := TextOf(ctx, d, t, delivery.Key)
	if err != nil {
		return err
	}
	back := stub{Subject: letter.Reply(letter.Header{Subject: delivery.Subject}).Subject, Parent: delivery.MessageID}
	nonce := keys.Secret(delivery.Key).Derive("note nonce", delivery.Slot[:])
	note, err := content{Text: text, Back: newKey(d.Self.Account, back)}.seal(to, keys.Hash(nonce))
	if err != nil {
		return wire.Invalid.Wrap(err)
	}
	_, err = wire.SendNote.Call(ctx, d.Home, wire.Sending{Note: note, Answering: id})
	return err
}

var errNotText = wire.Invalid.Errorf("only text goes to an anonymous sender, since a file or an enclosed message could tell who you are; leave those out")

// TextOf returns what an anonymous recipient gets of a message, or says why it cannot go.
func TextOf(ctx context.Context, d *device.Device, t *tism.TISM, key tism.Key) (string, error) {
	opened, err := t.Open(key)
	if err != nil {
		return "", err
	}
	body := func() io.Reader { return t.BodyAt(key, d.Chunks(ctx, t.ID(), t)) }
	var text strings.Builder
	take := func(piece io.Reader) error {
		if _, err := io.Copy(&text, io.LimitReader(piece, int64(MaxText+1-text.Len()))); err != nil {
			return err
		}
		return CheckText(text.String())
	}
	if opened.Type == tism.Mail {
		err = readPlain(body, take)
	} else {
		err = take(body())
	}
	if err != nil {
		return "", err
	}
	bare := unsigned(strings.ToValidUTF8(text.String(), "?"), d.Self.Address())
	if bare == "" {
		return "", wire.Invalid.Errorf("an anonymous sender gets only the text of a message, without subject or signature, and this has none")
	}
	return bare, nil
}

func readPlain(mail func() io.Reader, take func(io.Reader) error) error {
	outline, err := letter.Outline(mail())
	if err != nil {
		return err
	}
	if encloses(outline) {
		return errNotText
	}
	return letter.Read(mail(), letter.Visitor{Text: take, Attachment: func(string, string, io.Reader) error { return errNotText }})
}

func encloses(p *letter.Part) bool { return p.Encloses() || slices.ContainsFunc(p.Parts, encloses) }
