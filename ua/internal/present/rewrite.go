package present

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/letter"
)

// RewriteHeader returns mail with its header edited, and with no Bcc in it.
func RewriteHeader(mail io.Reader, edit func(*letter.Block) error) (io.Reader, error) {
	header, rest, err := letter.ReadBlock(mail)
	if errors.Is(err, letter.ErrLongHeader) {
		return nil, wire.TooLarge.Wrap(err)
	}
	if err == nil {
		err = edit(header)
	}
	if err == nil && !header.Complete() {
		rest, err = endHeader(rest)
	}
	if err != nil {
		return nil, err
	}
	header.Delete("Bcc")
	header.Delete("Resent-Bcc")
	return io.MultiReader(bytes.NewReader(header.Bytes()), rest), nil
}

// WithoutBcc is RewriteHeader with no other change.
func WithoutBcc(mail io.Reader) (io.Reader, error) {
	return RewriteHeader(mail, func(*letter.Block) error { return nil })
}

var strayBcc = regexp.MustCompile(`(?im)^(resent-)?bcc[ \t]*:`)

// endHeader makes text of all that follows a header's first faulty line, so that
// no reader finds a field there which was not checked.
func endHeader(rest io.Reader) (io.Reader, error) {
	start, err := io.ReadAll(io.LimitReader(rest, 1<<20))
	if lines, _, _ := bytes.Cut(start, []byte("\r\n\r\n")); err == nil && strayBcc.Match(lines) {
		err = wire.Invalid.Errorf("the header has a line that is no field, and a Bcc: after it, which everyone would see")
	}
	return io.MultiReader(strings.NewReader("\r\n"), bytes.NewReader(start), rest), err
}
