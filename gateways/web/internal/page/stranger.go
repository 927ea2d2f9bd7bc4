package page

import (
	"log/slog"
	"net/http"

	"example.org/ums/gateways/web/internal/link"
)

// ForAnyone returns the handler of a page that needs no login, and so takes only a small form.
func ForAnyone(log *slog.Logger, handle func(*Visit) error) http.HandlerFunc {
	const maxForm = 8 << 10
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxForm)
		v := &Visit{W: w, R: r, Log: log}
		v.Serve(func() error { return handle(v) })
	}
}

// ToLogin answers someone who is not logged in. A page leads to the login, and from there
// back. Anything else is refused, so that what was typed stays where it is.
func (v *Visit) ToLogin(login string) error {
	switch {
	case v.R.Method != http.MethodGet, v.Scripted(), v.R.Header.Get("Accept") == eventStream:
		return Refusef(http.StatusUnauthorized, "you have been logged out; log in again in another tab, and then try this once more")
	case v.Here() == link.Home:
		return v.Done(login, "")
	}
	return v.Done(link.With(login, "back", v.Here()), "")
}
