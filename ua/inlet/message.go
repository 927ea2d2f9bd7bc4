package inlet

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"strings"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/letter"
)

// Message is what a caller wants posted: Mail, or else a Subject, a Text and Files.
type Message struct {
	Subject, Text string
	Files         []File
	// Mail is a whole RFC 5322 message. It keeps its content, subject and place in
	// a thread, and no other field.
	Mail []byte
	// Key is the caller's promise that whatever has it is the same message.
	Key string
	// ID is a provider's name for the message. Providers also put it on their reports
	// about that message, so it marks a repeat only if the content is the same.
	ID string
}

// File is an attachment. Its media type is guessed from its name if it is empty.
type File struct {
	Name, MediaType string
	Content         []byte
}

// marks returns what a repeat has in common with the message, or zero for a message
// whose repeats cannot be told; and a hash of its content.
func (m Message) marks() (key, content keys.Hash) {
	if m.Key == "" && m.ID == "" {
		return key, content
	}
	hasher := keys.NewHasher("hook content")
	add := func(data []byte) {
		hasher.Add(codec.Encode(len(data)))
		hasher.Add(data)
	}
	add(m.Mail)
	add([]byte(m.Subject))
	add([]byte(m.Text))
	for _, f := range m.Files {
		add([]byte(f.Name))
		add(f.Content)
	}
	if content = hasher.Sum(); m.Key != "" {
		return keys.Sum("hook key", []byte(m.Key)), content
	}
	return keys.Sum("hook id", content[:], []byte(m.ID)), content
}

// written returns the message as mail from a hook. Its Date and Message-ID are the
// server's, so that it cannot take the place of another's message.
func (m Message) written(from keys.Address, domain keys.Domain) (io.ReadCloser, error) {
	header := letter.Header{
		From: []letter.Mailbox{{Address: string(from)}}, Subject: m.Subject,
		MessageID: strings.ToLower(rand.Text()) + "@" + string(domain),
	}
	if m.Mail != nil {
		mail, err := reheaded(m.Mail, header)
		return io.NopCloser(mail), err
	}
	draft := letter.Draft{Header: header}
	if m.Text != "" {
		draft.Text = strings.NewReader(m.Text)
	}
	for _, f := range m.Files {
		open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(f.Content)), nil }
		draft.Attachments = append(draft.Attachments, letter.Attachment{Name: f.Name, MediaType: f.MediaType, Open: open})
	}
	r, w := io.Pipe()
	go func() {
		_, err := draft.WriteTo(w)
		w.CloseWithError(err)
	}()
	return r, nil
}

// reheaded writes a new header for mail, since any field that it came with might
// name a sender to some reader.
func reheaded(mail []byte, header letter.Header) (io.Reader, error) {
	old, body, err := letter.ReadBlock(letter.StrictCRLF(bytes.NewReader(mail)))
	if errors.Is(err, letter.ErrLongHeader) {
		return nil, wire.TooLarge.Wrap(err)
	} else if err != nil {
		return nil, err
	}
	if !old.Complete() {
		return nil, wire.Invalid.Errorf("the message must start with header fields, and have an empty line after them")
	}
	claimed := old.Header()
	header.Subject, header.InReplyTo, header.References = claimed.Subject, claimed.InReplyTo, claimed.References
	var written bytes.Buffer
	if _, err := (letter.Draft{Header: header}).WriteTo(&written); err != nil {
		return nil, err
	}
	fresh, _, err := letter.ReadBlock(&written)
	if err != nil {
		return nil, err
	}
	carry := func(name, as string) {
		if fresh.Delete(as); old.Count(name) > 0 {
			fresh.Append(as, old.Values(name)[0])
		}
	}
	carry("From", "X-Original-From")
	for _, name := range []string{"Content-Type", "Content-Transfer-Encoding", "Content-Disposition", "Content-Language"} {
		carry(name, name)
	}
	return io.MultiReader(bytes.NewReader(fresh.Bytes()), body), nil
}
