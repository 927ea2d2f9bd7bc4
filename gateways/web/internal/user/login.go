package user

import (
	"embed"
	"errors"
	"net/http"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/login"
	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/session"
	"example.org/ums/ua"
)

const (
	leavePath = "/logout"
	passPath  = "/enter/"
)

//go:embed *.html
var templates embed.FS

type loginForm struct {
	Name, Back string
	Hosted     bool
	Refusal    string
}

var loginView = page.NewView[loginForm](templates, "login.html")

func (s *Site) showLogin(v *page.Visit) error {
	return loginView.Show(v, page.Head{Title: "Log in"}, loginForm{Back: v.Back(link.Home), Hosted: s.Place.Hosted})
}

func (s *Site) logIn(v *page.Visit) error {
	given := session.Credential{Account: v.Field("name"), Password: v.Field("password"), Lasting: v.Field("lasting") != ""}
	err := s.begin(v, given)
	switch {
	case err == nil:
		return v.Done(v.Back(link.Home), "")
	case v.Scripted():
		return err
	}
	return loginView.Show(v, page.Head{Title: "Log in", Status: page.Status(err)}, loginForm{given.Account, v.Back(link.Home), s.Place.Hosted, page.Explain(err)})
}

// begin checks a credential, and gives the browser a session in place of any that it has.
func (s *Site) begin(v *page.Visit, given session.Credential) error {
	v.Patient() // A large account may take a while to open.
	account, err := s.stays.gate.Login(v.Context(), door.Client(v.R), given.Account, given.Password)
	if err != nil {
		return explainLogin(err)
	}
	given.Account = string(account.Address())
	var begun session.Session
	if err = s.end(v); err == nil {
		begun, err = s.jar.Begin(v.W, v.R, given)
	}
	if err != nil {
		account.Close()
		return err
	}
	stay, err := s.stays.join(begun.ID, account)
	if err == nil {
		s.stays.leave(stay)
	}
	return err
}

func explainLogin(err error) error {
	switch {
	case errors.Is(err, ua.ErrDisabled):
		return page.Refusef(http.StatusForbidden, "%w", err)
	case errors.Is(err, ua.ErrLogin):
		return page.Refusef(http.StatusForbidden, "wrong address or password")
	case errors.Is(err, login.ErrThrottled):
		return page.Refusef(http.StatusTooManyRequests, "%w", err)
	}
	return page.Refusef(http.StatusServiceUnavailable, "your account cannot be opened just now; try again in a minute")
}

func (s *Site) end(v *page.Visit) error {
	old, err := s.jar.Find(v.W, v.R)
	if err == nil {
		defer s.stays.end(old.ID)
	}
	return s.jar.End(v.W, v.R)
}

func (s *Site) logOut(v *page.Visit) error {
	if err := s.end(v); err != nil {
		return err
	}
	v.W.Header().Set("Clear-Site-Data", `"storage"`) // It may have what was typed and not sent.
	return v.Done(link.Login, "")
}

// Pass returns a path that logs in whoever opens it.
func (s *Site) Pass(name, password string) string {
	return passPath + s.passes.Add(session.Credential{Account: name, Password: password})
}

func (s *Site) enter(v *page.Visit) error {
	credential, ok := s.passes.Find(v.R.PathValue("pass"))
	if !ok {
		return v.Done(link.Login, "")
	}
	if err := s.begin(v, credential); err != nil {
		return err
	}
	return v.Done(link.Home, "")
}
