package operator

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/login"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/session"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/steward"
)

const (
	loginPath = Prefix + "login"
	leavePath = Prefix + "logout"
	passPath  = Prefix + "enter/"

	// account stands where a user's name would, and can be no user's.
	account = "(operator)"
)

// lock is the [login.Accounts] of the view. It checks a password, and opens nothing.
type lock struct{ agent wire.Caller }

func (l lock) Login(ctx context.Context, _, password string) (*ua.Login, error) {
	present, err := steward.PresentLogin(ctx, l.agent)
	if err == nil && !present.Admits(keys.Password(password)) {
		err = ua.ErrLogin
	}
	return nil, err
}

// public adds a page that needs no login.
func (s *Server) public(pattern string, handle func(*page.Visit) error) {
	s.mux.Handle(pattern, page.ForAnyone(s.config.Log, handle))
}

// private adds one that does.
func (s *Server) private(pattern string, handle func(*visit) error) {
	s.public(pattern, func(stranger *page.Visit) error {
		id, err := s.admit(stranger)
		if errors.Is(err, session.ErrNone) {
			return stranger.ToLogin(loginPath)
		} else if err != nil {
			return err
		}
		v := &visit{Visit: stranger, Server: s, agent: s.config.Agent}
		door.LoggedIn(door.Client(v.R), account)
		v.Notes, v.Sidebar = s.notes.of(id), v.sidebar
		v.Patient()
		return handle(v)
	})
}

// admit checks the password of a session at every request, so that replacing it ends them all.
func (s *Server) admit(v *page.Visit) (session.ID, error) {
	found, err := s.jar.Find(v.W, v.R)
	if err == nil {
		_, err = lock{s.config.Agent}.Login(v.Context(), account, found.Password)
	}
	if errors.Is(err, ua.ErrLogin) {
		err = errors.Join(session.ErrNone, s.jar.End(v.W, v.R))
	}
	return found.ID, err
}

// notes has those of each session.
type notes struct {
	mu  sync.Mutex // guards all
	all map[session.ID]*page.Notes
}

func (n *notes) of(id session.ID) *page.Notes {
	const most = 256
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.all[id] == nil {
		if len(n.all)%most == 0 {
			n.all = map[session.ID]*page.Notes{}
		}
		n.all[id] = new(page.Notes)
	}
	return n.all[id]
}

type loginForm struct {
	Domain        keys.Domain
	Off           bool
	Back, Refusal string
}

var loginView = page.NewView[loginForm](templates, "login.html")

func (s *Server) showLogin(v *page.Visit) error { return s.askPassword(v, nil) }

func (s *Server) askPassword(v *page.Visit, refusal error) error {
	present, err := steward.PresentLogin(v.Context(), s.config.Agent)
	if err != nil {
		return err
	}
	head, form := page.Head{Title: "Operator"}, loginForm{Domain: s.config.Domain, Off: present.IsOff(), Back: v.Back(Prefix)}
	if refusal != nil {
		head.Status, form.Refusal = page.Status(refusal), page.Explain(refusal)
	}
	return loginView.Show(v, head, form)
}

func (s *Server) logIn(v *page.Visit) error {
	err := s.begin(v, session.Credential{Account: account, Password: v.Field("password")})
	if err != nil && !v.Scripted() {
		return s.askPassword(v, err)
	}
	return err
}

// begin checks a credential, and gives the browser a session in place of any that it has.
func (s *Server) begin(v *page.Visit, given session.Credential) error {
	v.Patient() // The throttle may hold it back for longer than a request is given.
	switch _, err := s.gate.Login(v.Context(), door.Client(v.R), given.Account, given.Password); {
	case errors.Is(err, ua.ErrLogin):
		return page.Refusef(http.StatusForbidden, "wrong password")
	case errors.Is(err, login.ErrThrottled):
		return page.Refusef(http.StatusTooManyRequests, "%w", err)
	case err != nil:
		return err
	}
	if err := s.jar.End(v.W, v.R); err != nil {
		return err
	}
	if _, err := s.jar.Begin(v.W, v.R, given); err != nil {
		return err
	}
	record(v, "log in")
	return v.Done(v.Back(Prefix), "")
}

func (s *Server) logOut(v *page.Visit) error {
	if err := s.jar.End(v.W, v.R); err != nil {
		return err
	}
	return v.Done(loginPath, "")
}

// Pass returns a path that logs in whoever opens it, while the server lasts and the
// password is the right one.
func (s *Server) Pass(password keys.Password) string {
	return passPath + s.passes.Add(session.Credential{Account: account, Password: string(password)})
}

func (s *Server) enter(v *page.Visit) error {
	if credential, ok := s.passes.Find(v.R.PathValue("pass")); ok {
		return s.begin(v, credential)
	}
	return v.Done(loginPath, "")
}
