package discover

import (
	"net/http"
	"strconv"
)

// Path is where a domain's site serves its document.
const Path = "/.well-known/ums"

// Handler serves the document for record to GET and HEAD, at whatever path it
// is mounted. For a record that fails [Record.Check] it answers 500 with the
// reason.
func Handler(record Record) http.Handler {
	data, err := encodeDocument(record)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method != http.MethodGet && r.Method != http.MethodHead:
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "use GET or HEAD", http.StatusMethodNotAllowed)
		case err != nil:
			http.Error(w, "this server's record is unfit to publish: "+err.Error(), http.StatusInternalServerError)
		default:
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Content-Length", strconv.Itoa(len(data)))
			if r.Method == http.MethodGet {
				_, _ = w.Write(data) // A client that has left needs no answer.
			}
		}
	})
}
