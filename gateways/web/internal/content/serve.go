package content

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/tism"
)

// filePolicy gives a file that is opened by itself an origin of its own, and no scripts.
// The style is that with which a browser centres a picture.
const filePolicy = "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"

// served is what a browser is told of some bytes. Those of no media type are to be saved.
type served struct {
	mediaType, name string
	// size is zero if it is not known.
	size int64
}

func (s served) announce(header http.Header) {
	disposition := "inline"
	if s.mediaType == typeBytes {
		disposition = "attachment"
	}
	header.Set("Content-Type", s.mediaType)
	header.Set("Content-Disposition", cmp.Or(mime.FormatMediaType(disposition, map[string]string{"filename": s.name}), disposition))
	header.Set("Content-Security-Policy", filePolicy)
	if s.size > 0 {
		header.Set("Content-Length", strconv.FormatInt(s.size, 10))
	}
}

// stream answers with all of a source. If that fails midway, so does the download.
func stream(v *user.Visit, source io.Reader, as served) error {
	buffered := bufio.NewReaderSize(source, 32<<10)
	if _, err := buffered.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if as.announce(v.W.Header()); v.R.Method == http.MethodHead {
		return nil
	}
	if _, err := io.Copy(v.W, buffered); err != nil {
		panic(http.ErrAbortHandler)
	}
	return nil
}

// serveRaw serves the bytes that the author signed.
func serveRaw(v *user.Visit) error {
	m, err := asked(v)
	if err != nil {
		return err
	}
	original, err := v.Desk.Body(v.Context(), m.ID)
	if err != nil {
		return err
	}
	extension := ".txt"
	if m.Type == tism.Mail {
		extension = ".eml"
	}
	return stream(v, original, served{typeBytes, "message-" + m.ID.String()[:10] + extension, m.Size})
}

func serveFile(v *user.Visit) error {
	m, p, err := askedFile(v)
	if err != nil {
		return err
	}
	as := served{mediaType: formatOf(p).mediaType, name: nameOf(p)}
	// A player asks for one range. Anything else gets the decoder that takes any encoding.
	if ranges := v.R.Header.Get("Range"); ranges == "" || strings.Contains(ranges, ",") {
		return stream(v, p.Content(m.mail), as)
	}
	content, err := p.ContentAt(m.mail)
	if err != nil {
		return err
	}
	as.announce(v.W.Header())
	http.ServeContent(v.W, v.R, "", time.Time{}, content)
	return nil
}
