package letter

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"
)

// fataler is what testing.T and rapid.T have in common.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

type file struct{ name, mediaType, content string }

// shown is all that a visitor was given.
type shown struct {
	Header
	text  string
	files []file
}

func (s *shown) visitor() Visitor {
	return Visitor{
		Header: func(h Header) error { s.Header = h; return nil },
		Text: func(r io.Reader) error {
			text, err := io.ReadAll(r)
			s.text += string(text)
			return err
		},
		Attachment: func(name, mediaType string, r io.Reader) error {
			content, err := io.ReadAll(r)
			s.files = append(s.files, file{name, mediaType, string(content)})
			return err
		},
	}
}

func (s *shown) names() []string {
	var names []string
	for _, f := range s.files {
		names = append(names, f.name)
	}
	return names
}

// show reads a message, and checks what Read promises of every message.
func show(t fataler, message string) shown {
	t.Helper()
	var s shown
	r := strings.NewReader(message)
	if err := Read(r, s.visitor()); err != nil || r.Len() > 0 {
		t.Fatalf("Read left %d bytes, with error %v", r.Len(), err)
	}
	texts := append(s.names(), s.text, s.Subject, s.MessageID, s.InReplyTo)
	texts = append(texts, s.References...)
	for _, list := range [][]Mailbox{s.From, s.To, s.Cc, s.ReplyTo} {
		for _, mailbox := range list {
			texts = append(texts, mailbox.Name, mailbox.Address)
		}
	}
	for _, text := range texts {
		if !utf8.ValidString(text) {
			t.Fatalf("%.100q is not UTF-8", text)
		}
	}
	if strings.Contains(s.text, "\r") {
		t.Fatalf("the text %.100q has a CR", s.text)
	}
	return s
}

// write writes a draft, and checks the form of its lines.
func write(t fataler, d Draft) string {
	t.Helper()
	var out bytes.Buffer
	if n, err := d.WriteTo(&out); err != nil || n != int64(out.Len()) {
		t.Fatalf("WriteTo counted %d of %d bytes, with error %v", n, out.Len(), err)
	}
	if !is7bit(out.Bytes()) || !bytes.HasSuffix(out.Bytes(), []byte("\r\n")) {
		t.Fatalf("the message is not whole lines of 7bit data: %.2000q", &out)
	}
	return out.String()
}

func (f file) attachment() Attachment {
	return streamed(f.name, f.mediaType, strings.NewReader(f.content))
}

func streamed(name, mediaType string, content io.Reader) Attachment {
	return Attachment{name, mediaType, func() (io.ReadCloser, error) { return io.NopCloser(content), nil }}
}

// multi builds a multipart entity whose boundary is its subtype.
func multi(subtype string, parts ...string) string {
	delimiter := "\n--" + subtype
	return "Content-Type: multipart/" + subtype + "; boundary=" + subtype + "\n" +
		delimiter + "\n" + strings.Join(parts, delimiter+"\n") + delimiter + "--\n"
}

func part(contentType, body string) string { return "Content-Type: " + contentType + "\n\n" + body }
