package atom

import (
	"context"
	"fmt"
	"io"
	"mime"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"example.org/ums/ta/wire"
)

// filePolicy gives a file an origin of its own, should a browser ever show it.
const filePolicy = "default-src 'none'; sandbox; frame-ancestors 'none'"

// passive matches the media types that run no script, whoever opens them.
var passive = regexp.MustCompile(`^((audio|video|image)/[a-z0-9.-]+|application/(pdf|zip|ogg)|text/(plain|csv|calendar))$`)

// harmless returns the media type under which a file is served.
func harmless(mediaType string) string {
	if !passive.MatchString(mediaType) {
		return "application/octet-stream"
	}
	return mediaType
}

func (s *server) file(ctx context.Context, r *http.Request, p publication) (http.HandlerFunc, error) {
	id, err := parseID(r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	number, err := strconv.ParseUint(r.PathValue("number"), 10, 16)
	if err != nil || number == 0 {
		return nil, wire.NotFound
	}
	f, open, err := p.File(ctx, id, int(number)-1)
	return func(w http.ResponseWriter, r *http.Request) {
		release, ok := s.downloads.Take(readerOf(r), 1)
		if !ok {
			later(w, http.StatusTooManyRequests, "Too many downloads are under way.")
			return
		}
		defer release()
		header := w.Header()
		header.Set("Content-Security-Policy", filePolicy)
		header.Set("Content-Type", harmless(f.MediaType))
		header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": fileName(f.Name)}))
		header.Set("ETag", fmt.Sprintf(`"%s-%d"`, id, number))
		serve(w, r, paced{open(r.Context()), http.NewResponseController(w)})
	}, err
}

// serve answers conditions and one range. It ignores a request for several (RFC 9110
// section 14.2), each of which could cost the opening of a chunk.
func serve(w http.ResponseWriter, r *http.Request, content io.ReadSeeker) {
	if strings.Contains(r.Header.Get("Range"), ",") {
		r.Header.Del("Range")
	}
	http.ServeContent(w, r, "", time.Time{}, content)
}

// paced lets a download take as long as it needs, while its reader keeps taking it.
type paced struct {
	io.ReadSeeker
	response *http.ResponseController
}

func (p paced) Read(buffer []byte) (int, error) {
	const stall = 30 * time.Second
	n, err := p.ReadSeeker.Read(buffer)
	_ = p.response.SetWriteDeadline(time.Now().Add(stall)) // A writer without deadlines needs none.
	return n, err
}
