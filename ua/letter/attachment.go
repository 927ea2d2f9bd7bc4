package letter

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"mime"
	"os"
	"path/filepath"
	"slices"

	"example.org/ums/ua/letter/internal/syntax"
)

// maxEnclosed bounds a message that is attached as it stands. It must be seen
// whole first, to know that it needs no encoding.
const maxEnclosed = 1 << 20

// Attachment is a file to be sent.
type Attachment struct {
	Name      string
	MediaType string // guessed from the name if empty
	Open      func() (io.ReadCloser, error)
}

// File returns the file at path as an attachment. It checks now that the file
// can be read, so that a mistyped path is caught before a message is typed.
func File(path string) (Attachment, error) {
	if err := checkReadable(path); err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return Attachment{}, fmt.Errorf("cannot attach %q: %w", path, err)
	}
	open := func() (io.ReadCloser, error) { return os.Open(path) }
	return Attachment{Name: filepath.Base(path), Open: open}, nil
}

func checkReadable(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("it is a directory; put it in an archive and attach that")
	case info.Mode()&fs.ModeNamedPipe != 0:
		return nil // opening and closing a pipe would cut off its writer
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return file.Close()
}

// writeTo writes the attachment as an entity.
//
// A composite type may not be encoded (RFC 2045 section 6.4), and only 7bit
// data is sure to survive transport without. So one that is anything else goes
// as application/octet-stream, with its real type as a parameter (RFC 2046
// section 4.5.1), where Read finds it.
func (a Attachment) writeTo(out io.Writer) error {
	if a.Open == nil {
		return errors.New("it has no content to open")
	}
	file, err := a.Open()
	if err != nil {
		return err
	}
	defer file.Close()

	var content io.Reader = file
	mediaType, parameters := a.contentType()
	if mediaType == typeMessage {
		head, whole, err := readHead(content, maxEnclosed)
		if err != nil {
			return err
		}
		if whole && is7bit(head) {
			_, err := fmt.Fprintf(out, "%s\r\n%s", a.header(mediaType, nil), head)
			return err
		}
		content = io.MultiReader(bytes.NewReader(head), content)
	}
	if isComposite(mediaType) {
		mediaType, parameters = typeBytes, syntax.Params{"type": mediaType}
	}
	fmt.Fprint(out, a.header(mediaType, parameters))
	return writeBase64(out, content)
}

func (a Attachment) contentType() (string, syntax.Params) {
	mediaType, parameters, err := mime.ParseMediaType(cmp.Or(a.MediaType, typeOf(a.Name)))
	if err != nil || !isMediaType(mediaType) {
		return typeBytes, nil
	}
	return mediaType, parameters
}

func (a Attachment) header(mediaType string, parameters syntax.Params) string {
	contentType, disposition := []string{mediaType}, []string{"attachment"}
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		contentType = append(contentType, formatParam(name, parameters[name])...)
	}
	if a.Name != "" {
		disposition = append(disposition, formatParam("filename", a.Name)...)
	}
	return formatField("Content-Type", separated(contentType, ";")) +
		formatField("Content-Disposition", separated(disposition, ";"))
}

// is7bit reports whether data is not empty, and is as RFC 2045 section 2.7
// says: short lines of ASCII with no NUL, and CR and LF only as a pair.
func is7bit(data []byte) bool {
	for line := range bytes.SplitSeq(data, []byte("\r\n")) {
		if len(line) > maxLine || bytes.ContainsFunc(line, isOutside7bit) {
			return false
		}
	}
	return len(data) > 0
}

func isOutside7bit(r rune) bool { return r == 0 || r == '\r' || r == '\n' || r > 0x7f }
