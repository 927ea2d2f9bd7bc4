package webhook

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/inlet"
)

// answer is the body of every response.
type answer struct {
	ID    string `json:"id,omitempty"`
	Error string `json:"error,omitempty"`
}

func (a answer) send(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(a) // Only a caller who has gone makes this fail.
}

// confirm answers 200, the one status that every provider takes for success.
func confirm(w http.ResponseWriter, id tism.ID, instruct bool) {
	w.Header().Set("X-UMS-ID", id.String())
	if !instruct {
		answer{ID: id.String()}.send(w, http.StatusOK)
		return
	}
	// There are none: nothing is to be sent in reply.
	w.Header().Set("Content-Type", "text/xml")
	_, _ = io.WriteString(w, "<Response/>\n")
}

// refusal is an error that no [wire.Kind] has the status for.
type refusal struct {
	status int
	reason string
}

func (r refusal) Error() string { return r.reason }

func refusef(status int, format string, args ...any) error {
	return refusal{status, fmt.Sprintf(format, args...)}
}

// explain gives 429 or 503 to all that a retry may mend, and to nothing else.
func explain(err error) (_ refusal, known bool) {
	if r, ok := errors.AsType[refusal](err); ok {
		return r, true
	}
	kind, known := errors.AsType[wire.Kind](err)
	switch {
	case errors.Is(err, inlet.ErrMedia):
		return refusal{http.StatusUnsupportedMediaType, err.Error()}, true
	case !known:
		return refusal{http.StatusServiceUnavailable, "the server has a fault, which is in its log; try again"}, false
	case kind == wire.NotFound:
		return refusal{http.StatusNotFound, "there is no such hook; check the URL, or have the target's owner add a new one"}, true
	case wire.IsDisabled(err):
		return refusal{http.StatusForbidden, "the account that has this hook is disabled"}, true
	case kind == wire.Closed, kind == wire.Expired:
		return refusal{http.StatusGone, err.Error()}, true
	case kind == wire.TooLarge:
		return refusal{http.StatusRequestEntityTooLarge, err.Error()}, true
	case kind == wire.Exists:
		return refusal{http.StatusUnprocessableEntity, err.Error()}, true
	case wire.Final(err):
		return refusal{http.StatusBadRequest, err.Error()}, true
	}
	return refusal{http.StatusServiceUnavailable, err.Error()}, true
}

func (s *server) refuse(w http.ResponseWriter, err error) {
	r, known := explain(err)
	if known {
		s.Log.Debug("a hook has refused a request", "status", r.status) // The reason may quote it.
	} else {
		s.Log.Error("a hook has failed", "error", err)
	}
	switch r.status {
	case http.StatusMethodNotAllowed:
		w.Header().Set("Allow", http.MethodPost)
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "30")
	}
	answer{Error: r.reason}.send(w, r.status)
}
