package explore

import (
	"io"
	"mime"
	"net/http"
	"strconv"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

const filePath = link.Ask + "/file"

// sendFile passes an answer's file on to the browser as it comes, so no disk here has any of it.
func sendFile(v *user.Visit) error {
	// The agent would take the start of an ID, which another site could guess.
	id := v.Field("answer")
	if len(id) != len(ua.AnswerID{}.String()) {
		return wire.NotFound.Errorf("this address names no answer; it may have been cut short")
	}
	begun := false
	err := v.Desk.GetStream(v.Context(), id, func(file ua.OfferedFile) io.Writer {
		begun = true
		header := v.W.Header()
		header.Set("Content-Type", "application/octet-stream")
		header.Set("Content-Security-Policy", "default-src 'none'; sandbox")
		header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
		header.Set("Content-Length", strconv.FormatInt(file.Size, 10))
		return v.W
	})
	if err != nil && begun {
		panic(http.ErrAbortHandler) // The browser then shows the download as failed.
	}
	return err
}
