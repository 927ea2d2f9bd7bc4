package letter

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"mime/quotedprintable"
	"strings"

	"example.org/ums/ua/letter/internal/transcode"
)

// maxQuotedText bounds the text sent as quoted-printable, which stays legible
// in the raw message. Longer text goes as base64, which is much faster.
const maxQuotedText = 256 << 10

// Draft is a message to be written.
type Draft struct {
	Header
	Text        io.Reader // UTF-8, with any line ends; may be nil
	Attachments []Attachment
}

// WriteTo writes the draft as a standard message, with CRLF line ends and short
// lines, consuming its text and opening each attachment once. [Read] gives back
// the attachments byte for byte, and the text with LF line ends and no byte
// order mark. Text that is marked as UTF-16 is converted; any other bytes that
// are not UTF-8 stay in the message as they are.
//
// A zero Date is written as the present time. An address or MessageID that no
// header can carry is an error, before anything is written; such an ID in
// InReplyTo or References came from someone else, and is left out.
func (d Draft) WriteTo(w io.Writer) (int64, error) {
	if len(d.Attachments) >= maxParts {
		return 0, fmt.Errorf("%d attachments are too many; put them in an archive", len(d.Attachments))
	}
	header, err := d.format()
	if err != nil {
		return 0, err
	}
	sink := &countingWriter{writer: w}
	// A bufio.Writer keeps its first error, so Flush reports every small write.
	out := bufio.NewWriterSize(sink, largeBuffer)
	_, _ = out.WriteString(header)
	if err = d.writeBody(out); err == nil {
		err = out.Flush()
	}
	return sink.written, err
}

func (d Draft) writeBody(out *bufio.Writer) error {
	if len(d.Attachments) == 0 {
		return writeText(out, d.Text)
	}
	// Neither base64 nor quoted-printable can spell "=_" (RFC 2045 section
	// 6.7), and an enclosed message cannot foresee the rest.
	boundary := "=_" + rand.Text()
	fmt.Fprintf(out, "Content-Type: multipart/mixed; boundary=%q\r\n\r\n--%s", boundary, boundary)
	if d.Text != nil {
		fmt.Fprint(out, "\r\n")
		if err := writeText(out, d.Text); err != nil {
			return err
		}
		fmt.Fprint(out, "\r\n--", boundary)
	}
	for _, attachment := range d.Attachments {
		fmt.Fprint(out, "\r\n")
		if err := attachment.writeTo(out); err != nil {
			return fmt.Errorf("attaching %q: %w", attachment.Name, err)
		}
		fmt.Fprint(out, "\r\n--", boundary)
	}
	fmt.Fprint(out, "--\r\n")
	return nil
}

// writeText writes an entity of plain text.
func writeText(out io.Writer, text io.Reader) error {
	if text == nil {
		text = strings.NewReader("")
	}
	// Text has CRLF line ends under any encoding (RFC 2046 section 4.1.1).
	text = transcode.WithoutBOM(bufio.NewReaderSize(text, largeBuffer))
	text = CRLF(transcode.LF(text))
	head, whole, err := readHead(text, maxQuotedText)
	if err != nil {
		return fmt.Errorf("reading the text: %w", err)
	}
	fmt.Fprint(out, "Content-Type: text/plain; charset=utf-8\r\n")
	if whole {
		return writeQuotedPrintable(out, head)
	}
	return writeBase64(out, io.MultiReader(bytes.NewReader(head), text))
}

// writeQuotedPrintable ends an entity's header and writes its body.
func writeQuotedPrintable(out io.Writer, text []byte) error {
	fmt.Fprint(out, "Content-Transfer-Encoding: quoted-printable\r\n\r\n")
	encoder := quotedprintable.NewWriter(out)
	if _, err := encoder.Write(text); err != nil {
		return err
	}
	if err := encoder.Close(); err != nil {
		return err
	}
	if len(text) > 0 && text[len(text)-1] != '\n' {
		fmt.Fprint(out, "=\r\n") // ends the last line without adding to the text
	}
	return nil
}

// writeBase64 ends an entity's header and writes its body.
func writeBase64(out io.Writer, content io.Reader) error {
	fmt.Fprint(out, "Content-Transfer-Encoding: base64\r\n\r\n")
	_, err := io.Copy(out, transcode.ToBase64(content))
	return err
}

type countingWriter struct {
	writer  io.Writer
	written int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	n, err := c.writer.Write(p)
	c.written += int64(n)
	return n, err
}
