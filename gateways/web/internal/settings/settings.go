// Package settings has the account's devices, passwords and preferences.
package settings

import (
	"context"
	"crypto/subtle"
	"embed"
	"net/http"
	"time"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/keys"
)

const (
	devicesPath   = link.Settings + "/devices"
	passwordsPath = link.Settings + "/passwords"
	appsPath      = link.Settings + "/apps"

	// patience is how long a page waits for the user's server.
	patience = 10 * time.Second
)

//go:embed *.html
var templates embed.FS

// pages are those of one site.
type pages struct{ user.Place }

// Add adds the pages.
func Add(site *user.Site) {
	p := pages{site.Place}
	site.Handle("GET "+link.Settings, p.showAccount)
	site.Handle("POST "+link.Settings+"/theme", setTheme)
	site.Handle("POST "+link.Settings+"/presence", setPresence)
	site.Handle("GET "+passwordsPath, p.showPasswords)
	site.Handle("POST "+passwordsPath, p.addPassword)
	site.Handle("POST "+passwordsPath+"/remove", removePassword)
	site.Handle("GET "+appsPath, p.showApps)
	site.Handle("GET "+appsPath+"/mail.mobileconfig", p.sendProfile)
	// A hosted account's keys cannot be replaced, so a device that got any would have them for good.
	if !p.Hosted {
		site.Handle("GET "+devicesPath, p.showDevices)
		site.Handle("POST "+devicesPath, p.addDevice)
		site.Handle("POST "+devicesPath+"/revoke", revokeDevice)
	}
}

// tab is what every page here starts with.
type tab struct {
	Title   string
	Address keys.Address
	Hosted  bool
	Tabs    []page.Link
}

func (p pages) tab(v *user.Visit, path string) tab {
	t := tab{Address: v.Desk.Address(), Hosted: p.Hosted}
	for _, l := range []page.Link{{Text: "Account", URL: link.Settings}, {Text: "Devices", URL: devicesPath}, {Text: "Passwords", URL: passwordsPath}, {Text: "Other apps", URL: appsPath}} {
		if l.Current = l.URL == path; l.Current {
			t.Title = l.Text
		}
		if l.URL != devicesPath || !p.Hosted {
			t.Tabs = append(t.Tabs, l)
		}
	}
	return t
}

func (t tab) head() page.Head {
	return page.Head{Title: t.Title + " · Settings", Within: link.Settings}
}

func newView[T any](file string) page.View[T] { return page.NewView[T](templates, file, "tabs.html") }

// consult asks the user's server for something that a page can do without, and says why
// it is missing. No such part is live, so a refresh asks nothing.
func consult[T any](v *user.Visit, ask func(context.Context) (T, error)) (answer T, trouble string) {
	if v.Refreshing() {
		return answer, ""
	}
	ctx, stop := context.WithTimeout(v.Context(), patience)
	defer stop()
	answer, err := ask(ctx)
	switch {
	case err == nil:
		return answer, ""
	case ctx.Err() != nil || page.Status(err) == http.StatusServiceUnavailable:
		return answer, "Your server is out of reach."
	}
	return answer, page.Explain(err)
}

// confirm requires the password of this login in the form. Whoever has only the cookie, or
// finds the browser open, can then make nothing that outlasts the session.
func confirm(v *user.Visit) error {
	given, own := keys.Password(v.Field("password")).Secret(), keys.Password(v.Session.Password).Secret()
	if subtle.ConstantTimeCompare(given[:], own[:]) != 1 {
		return page.Refusef(http.StatusForbidden, "that is not the password that you logged in with")
	}
	return nil
}
