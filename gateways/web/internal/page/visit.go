package page

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"
)

// The header fields by which the script and the server speak.
const (
	// scriptField is "form" on a form that it sends, and "refresh" as it looks at a page again.
	scriptField = "Ums-Script"
	// nextField tells it where to go, in place of a redirection that it would follow unseen.
	nextField = "Ums-Next"
)

// Visit is one request for a page.
type Visit struct {
	W   http.ResponseWriter
	R   *http.Request
	Log *slog.Logger
	// Sidebar and Notes are nil for someone who is not logged in.
	Sidebar func() (Sidebar, error)
	Notes   *Notes

	zone *time.Location
}

// Serve reads the visit's form, has a handler answer it, and shows any failure. A body
// that is no URL-encoded form is left for the handler.
func (v *Visit) Serve(handle func() error) {
	defer v.settle()
	err := v.R.ParseForm()
	if err != nil {
		err = Refusef(http.StatusBadRequest, "the form cannot be read: %v", err)
	} else {
		err = handle()
	}
	if err != nil {
		v.fail(err)
	}
}

// Context ends when the browser leaves, or the login does.
func (v *Visit) Context() context.Context { return v.R.Context() }

// Field returns a value of the form or the query, without white space around it.
func (v *Visit) Field(name string) string { return strings.TrimSpace(v.Text(name)) }

// Text returns such a value as it was typed, in valid UTF-8 with LF line ends.
func (v *Visit) Text(name string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(v.R.Form.Get(name), "\r\n", "\n"), "\ufffd")
}

// Scripted reports whether the script has sent the request, from a page that is still shown.
func (v *Visit) Scripted() bool { return v.R.Header.Get(scriptField) != "" }

// Refreshing reports whether the script wants the page only for its live parts.
func (v *Visit) Refreshing() bool { return v.R.Header.Get(scriptField) == "refresh" }

// Deliberate reports whether the user is looking at the page by their own choice, so
// that what it shows has been read. The script refreshes only a page that is in view.
func (v *Visit) Deliberate() bool {
	pictured := v.R.Header.Get("Sec-Fetch-Dest") == "image" // HTML mail can name any address as a picture's.
	return v.R.Method == http.MethodGet && !foreign(v.R) && !pictured && v.R.Header.Get("Sec-Purpose") == ""
}

// Done ends a visit that has changed something. The browser goes on to a page of this
// site, which shows the note unless that is empty.
func (v *Visit) Done(next, note string) error { return v.DoneWith(next, Note{Text: note}) }

// DoneWith is Done for an act that may be undone.
func (v *Visit) DoneWith(next string, note Note) error {
	if note.Text != "" && v.Notes != nil {
		v.Notes.waiting.Store(&note)
	}
	if v.Scripted() {
		v.W.Header().Set(nextField, next)
		v.W.WriteHeader(http.StatusNoContent)
	} else {
		http.Redirect(v.W, v.R, next, http.StatusSeeOther)
	}
	return nil
}

// Back returns the page that the form's field "back" names, if that is one of this
// site's, and otherwise the usual one.
func (v *Visit) Back(usual string) string {
	back := v.Field("back")
	// A browser takes a backslash for a slash, and drops tabs and line ends.
	if !strings.HasPrefix(back, "/") || strings.HasPrefix(back, "//") || strings.ContainsAny(back, "\\\t\r\n") {
		return usual
	}
	return back
}

// Here returns the address of the page, for a field "back".
func (v *Visit) Here() string { return v.R.URL.RequestURI() }
