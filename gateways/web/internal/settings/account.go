package settings

import (
	"net/http"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/ua"
)

type accountPage struct {
	tab
	Fingerprint string
	Account     ua.Account
	Trouble     string
	Theme       page.Theme
	Shown       bool
	Away        string
}

var accountView = newView[accountPage]("account.html")

func (p pages) showAccount(v *user.Visit) (err error) {
	shown := accountPage{tab: p.tab(v, link.Settings), Fingerprint: v.Desk.Root().Fingerprint(), Theme: v.Theme(), Away: v.Desk.Away()}
	if shown.Shown, err = v.Desk.Shown(); err != nil {
		return err
	}
	shown.Account, shown.Trouble = consult(v, v.Desk.Account)
	return accountView.Show(v.Visit, shown.head(), shown)
}

func setTheme(v *user.Visit) error {
	theme := page.Theme(v.Field("theme"))
	if theme != "" && theme != page.Light && theme != page.Dark {
		return page.Refusef(http.StatusUnprocessableEntity, "there is no such theme; choose light or dark")
	}
	v.SetTheme(theme)
	return v.Done(link.Settings, "")
}

func setPresence(v *user.Visit) error {
	if err := v.Desk.SetAway(v.Field("away")); err != nil {
		return err
	}
	if err := v.Desk.SetShown(v.Field("shown") != ""); err != nil {
		return err
	}
	return v.Done(link.Settings, "Saved.")
}
