// Package user lets people in to the web interface, and gives each of their requests an
// open account. The parts of the interface add their pages to a [Site].
package user

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/login"
	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/session"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

// Visit is a request by someone who is logged in.
type Visit struct {
	*page.Visit
	Desk *desk.Desk
	// Session has the app password that they gave.
	Session   session.Session
	Passwords ua.AppPasswords
}

// ID reads the ID of a message in the path, or else in the form.
func (v *Visit) ID(name string) (tism.ID, error) {
	text := v.R.PathValue(name)
	if text == "" {
		text = v.Field(name)
	}
	id, err := tism.ParseID(text)
	if err != nil {
		return id, wire.NotFound.Errorf("this address names no message; it may have been cut short")
	}
	return id, nil
}

// Place is where the interface runs.
type Place struct {
	Site wire.Site
	// Dir has a folder for each part of the interface that keeps files.
	Dir     string
	Hosted  bool
	Clients []Client
}

// Client is how another program uses one port of the same server.
type Client struct {
	// Protocol is imap, smtp, irc or nntp.
	Protocol, Host string
	Port           int
	// Security is none, STARTTLS or TLS.
	Security string
	// Fingerprint is that of a self-signed certificate.
	Fingerprint string
}

// Site is the pages for users.
type Site struct {
	Place Place

	mux    *http.ServeMux
	jar    session.Jar
	log    *slog.Logger
	stays  *stays
	passes session.Passes
}

// NewSite adds to a mux the pages that log in and out.
func NewSite(mux *http.ServeMux, gate *login.Gate, jar session.Jar, place Place, log *slog.Logger) *Site {
	s := &Site{Place: place, mux: mux, jar: jar, log: log, stays: newStays(gate)}
	s.open("GET "+link.Login, s.showLogin)
	s.open("POST "+link.Login, s.logIn)
	s.open("GET "+passPath+"{pass}", s.enter)
	s.open("POST "+leavePath, s.logOut)
	s.open("/", func(*page.Visit) error { return wire.NotFound.Errorf("there is no page at this address") })
	s.Handle("GET "+eventsPath, events)
	return s
}

// Close ends every request, and closes every account. Sessions go on at the next start.
func (s *Site) Close() { s.stays.close() }

// open adds a page that needs no login.
func (s *Site) open(pattern string, handle func(*page.Visit) error) {
	s.mux.Handle(pattern, page.ForAnyone(s.log, handle))
}

// Handle adds a page, by a pattern of [http.ServeMux]. An error is shown to the user, so
// return none once anything has been written.
func (s *Site) Handle(pattern string, handle func(*Visit) error) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		v := &Visit{Visit: &page.Visit{W: w, R: r, Log: s.log}}
		stay, err := s.admit(v)
		if err != nil {
			r.Body = http.NoBody // A stranger's is not worth reading.
			v.Serve(func() error { return s.turnAway(v.Visit, err) })
			return
		}
		defer s.stays.leave(stay)
		ctx, stop := context.WithCancel(r.Context())
		defer stop()
		defer context.AfterFunc(stay.ctx, stop)()
		door.LoggedIn(door.Client(r), string(stay.desk.Address().Name()))
		v.R, v.Desk, v.Notes, v.Sidebar = r.WithContext(ctx), stay.desk, &stay.notes, v.sidebar
		v.Passwords = stay.passwords
		v.Patient()
		v.Serve(func() error { return handle(v) })
	})
}

func (s *Site) admit(v *Visit) (_ *stay, err error) {
	if v.Session, err = s.jar.Find(v.W, v.R); err != nil {
		return nil, err
	}
	return s.stays.enter(v.Context(), door.Client(v.R), v.Session)
}

func (s *Site) turnAway(v *page.Visit, why error) error {
	if errors.Is(why, ua.ErrLogin) {
		why = errors.Join(session.ErrNone, s.jar.End(v.W, v.R))
	}
	if errors.Is(why, session.ErrNone) {
		return v.ToLogin(link.Login)
	}
	return explainLogin(why)
}

const eventsPath = "/events"

func events(v *Visit) error {
	return page.Events(v.Visit, func() func(context.Context) {
		changed, heard := v.Desk.Changed(), v.Desk.Heard()
		return func(ctx context.Context) {
			select {
			case <-changed:
			case <-heard:
			case <-ctx.Done():
			}
		}
	})
}
