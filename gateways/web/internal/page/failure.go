package page

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// refusal is an error with its own status.
type refusal struct {
	error
	status int
}

func (r refusal) Unwrap() error { return r.error }

// Refusef returns an error for the user, which is answered with a status.
func Refusef(status int, format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), status}
}

// fault is an error that the operator must hear of, and that would tell a user nothing.
type fault struct{ error }

func isFault(err error) bool {
	return errors.As(err, new(fault)) || errors.As(err, new(*fs.PathError))
}

// Status returns the one that answers an error.
func Status(err error) int {
	if r, ok := errors.AsType[refusal](err); ok {
		return r.status
	}
	switch {
	case errors.Is(err, wire.NotFound):
		return http.StatusNotFound
	case errors.Is(err, wire.Denied):
		return http.StatusForbidden
	case errors.Is(err, wire.TooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, ua.ErrOffline), errors.Is(err, wire.Unavailable):
		return http.StatusServiceUnavailable
	case isFault(err):
		return http.StatusInternalServerError
	}
	return http.StatusUnprocessableEntity
}

// Explain spells an error as a sentence for someone who has only a browser, and so
// leaves out any advice to run a command.
func Explain(err error) string {
	if isFault(err) {
		return "Something failed on the server. Try again; if it goes on, its log says why."
	}
	clauses := strings.Split(err.Error(), "; ")
	advice := slices.DeleteFunc(clauses[1:], func(clause string) bool { return strings.Contains(clause, "`ums ") })
	text := strings.Join(append(clauses[:1], advice...), "; ")
	// A word that is not all letters is an address or a name, whose case counts.
	if word, _, _ := strings.Cut(text, " "); word != "" && word != "ums" && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }) {
		first, size := utf8.DecodeRuneInString(text)
		text = string(unicode.ToUpper(first)) + text[size:]
	}
	return strings.TrimSuffix(text, ".") + "."
}

type failure struct {
	Text string
	// Typed says that the page before this one has a form, as the user left it.
	Typed bool
}

var failureView = NewView[failure](templates, "failure.html")

func (v *Visit) fail(err error) {
	if v.Context().Err() != nil {
		panic(http.ErrAbortHandler) // Whatever has been written must not pass for all.
	}
	if isFault(err) {
		v.Log.Error("a web page failed", "page", v.R.Pattern, "error", err)
	}
	status, title := Status(err), "That did not work"
	if status == http.StatusNotFound {
		title = "Not found"
	}
	shown := failure{Explain(err), v.R.Method == http.MethodPost}
	if v.Scripted() || failureView.Show(v, Head{Title: title, Status: status}, shown) != nil {
		http.Error(v.W, shown.Text, status)
	}
}
