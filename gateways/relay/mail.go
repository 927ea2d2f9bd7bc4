package relay

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/emersion/go-msgauth/dkim"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/letter"
	"example.org/ums/ua/office"
)

// signedFields are those that say who wrote what to whom, and how to show it
// (RFC 6376, section 5.4.1).
var signedFields = []string{
	"Sender", "Reply-To", "To", "Cc", "Subject", "Date", "Message-ID", "In-Reply-To", "References",
	"MIME-Version", "Content-Type", "Content-Transfer-Encoding", "Content-Disposition",
	"Auto-Submitted", "List-Id", "List-Unsubscribe", "List-Unsubscribe-Post",
}

// mail is a message as it goes on the wire. It is read once to be signed and
// measured, and once more for each host, and is never held whole.
type mail struct {
	source    func() io.Reader
	signature string
	content   gauge
}

// prepare signs for the message's author, if it has one.
func prepare(message office.Outgoing, key *Key) (*mail, error) {
	m := &mail{source: message.Open}
	header, content, err := m.open()
	if err != nil {
		return nil, unreadable(err)
	}
	content = io.TeeReader(content, &m.content)
	if message.Author == "" {
		_, err = io.Copy(io.Discard, content)
	} else {
		m.signature, err = key.sign(message.Author, header, content)
	}
	if err != nil {
		return nil, unreadable(err)
	}
	return m, nil
}

// unreadable keeps the kind that the message's source gave an error.
func unreadable(err error) error {
	if known, ok := errors.AsType[*wire.Error](err); ok {
		return known
	}
	if errors.Is(err, letter.ErrLongHeader) {
		return failure(wire.TooLarge, "5.3.4", "%v", err)
	}
	return failure(wire.Unavailable, "4.3.0", "reading the message: %v", err)
}

// open returns the message with a blank line where its header ends, if it had
// none. Otherwise each reader would choose its own end, and the signature would
// either fail or cover a From field that was never checked.
func (m *mail) open() (*letter.Block, io.Reader, error) {
	header, rest, err := letter.ReadBlock(m.source())
	if err != nil {
		return nil, nil, err
	}
	body, gap := bufio.NewReader(rest), "\r\n"
	start, err := body.Peek(len(gap))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, nil, err
	}
	if string(start) == gap {
		gap = ""
	}
	return header, io.MultiReader(bytes.NewReader(header.Bytes()), strings.NewReader(gap), body), nil
}

func (m *mail) size() int64 { return int64(len(m.signature)) + m.content.size }

// writeTo fails unless it wrote the whole message.
func (m *mail) writeTo(w io.Writer) error {
	_, content, err := m.open()
	if err != nil {
		return err
	}
	size, err := io.Copy(w, io.MultiReader(strings.NewReader(m.signature), content))
	if err == nil && size != m.size() {
		return fmt.Errorf("the message had %d bytes, and now has %d", m.size(), size)
	}
	return err
}

// sign returns a DKIM-Signature field. It names each field twice, so that a
// second one cannot be added on the way (RFC 6376, section 8.15). It leaves out
// those that are absent, which a smarthost may supply.
func (k *Key) sign(author keys.Domain, header *letter.Block, content io.Reader) (string, error) {
	fields := []string{"From", "From"}
	for _, name := range signedFields {
		if header.Count(name) > 0 {
			fields = append(fields, name, name)
		}
	}
	signer, err := dkim.NewSigner(&dkim.SignOptions{
		Domain: string(author), Selector: selector, Signer: k.private, HeaderKeys: fields,
		HeaderCanonicalization: dkim.CanonicalizationRelaxed, BodyCanonicalization: dkim.CanonicalizationRelaxed,
	})
	if err != nil {
		return "", err
	}
	_, err = io.Copy(signer, content)
	if err := errors.Join(err, signer.Close()); err != nil {
		return "", err
	}
	return signer.Signature(), nil
}

// gauge measures what is written to it.
type gauge struct {
	size     int64
	eightBit bool
}

func (g *gauge) Write(p []byte) (int, error) {
	g.size += int64(len(p))
	g.eightBit = g.eightBit || !isASCII(p)
	return len(p), nil
}

func isASCII(text []byte) bool {
	return !slices.ContainsFunc(text, func(b byte) bool { return b > unicode.MaxASCII })
}
