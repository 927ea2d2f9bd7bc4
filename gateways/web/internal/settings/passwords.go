package settings

import (
	"slices"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/ua"
)

type password struct {
	ua.PasswordInfo
	Since page.Moment
}

type passwordsPage struct {
	tab
	Passwords []password
	Trouble   string
}

// Last reports whether the one password is all that lets the user in.
func (p passwordsPage) Last() bool { return p.Hosted && len(p.Passwords) == 1 }

var passwordsView = newView[passwordsPage]("passwords.html")

func (p pages) showPasswords(v *user.Visit) error {
	all, trouble := consult(v, v.Passwords.List)
	shown := passwordsPage{tab: p.tab(v, passwordsPath), Trouble: trouble}
	for _, each := range all {
		shown.Passwords = append(shown.Passwords, password{each, v.Moment(each.Created)})
	}
	return passwordsView.Show(v.Visit, shown.head(), shown)
}

type newPasswordPage struct {
	tab
	Label, Password string
}

var newPasswordView = newView[newPasswordPage]("newpassword.html")

func (p pages) addPassword(v *user.Visit) (err error) {
	if err := confirm(v); err != nil {
		return err
	}
	shown := newPasswordPage{tab: p.tab(v, passwordsPath), Label: v.Field("label")}
	if shown.Password, err = v.Passwords.Add(v.Context(), shown.Label); err != nil {
		return err
	}
	v.Log.Info("an app password was made in a browser", "user", v.Desk.Address().Name(), "from", v.R.RemoteAddr)
	return newPasswordView.Show(v.Visit, shown.head(), shown)
}

func removePassword(v *user.Visit) error {
	label := v.Text("label")
	had, err := v.Passwords.List(v.Context())
	if err != nil {
		return err
	}
	if err := v.Passwords.Remove(v.Context(), label); err != nil {
		return err
	}
	if slices.ContainsFunc(had, func(p ua.PasswordInfo) bool { return p.This && p.Label == label }) {
		return v.Done(link.Login, "")
	}
	return v.Done(passwordsPath, "The password is removed.")
}
