package settings_test

import (
	"encoding/xml"
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.org/ums/gateways/login"
	"example.org/ums/gateways/web"
	"example.org/ums/gateways/web/browsertest"
	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/hosted"
	"example.org/ums/ua/uatest"
)

func newUser(t *testing.T) *uatest.Device {
	t.Parallel()
	server := tatest.Start(t, "a.example")
	alice := uatest.Join(t, server, server.AddUser("alice"))
	alice.Ctx = t.Context() // On a busy machine, a browser outlasts a device's usual time.
	return alice
}

func newHosted(t *testing.T) (*webtest.Site, *hosted.Host) {
	t.Parallel()
	server := tatest.Start(t, "a.example")
	password := check.Must(hosted.Add(t.Context(), server, server.Config.Dir, wire.AddUserRequest{Name: "alice"}))(t)
	host := hosted.New(hosted.Config{Dir: server.Config.Dir, Operator: server, Dial: server.Dial, Clock: server.Now})
	t.Cleanup(func() { check.OK(t, host.Close()) })
	return webtest.ServeAccounts(t, host, "alice", string(password), func(c *web.Config) { c.Hosted = true }), host
}

var fingerprint = strings.Repeat("AB:", 31) + "CD"

func withPorts(c *web.Config) {
	c.Clients = []web.Client{
		{Protocol: "imap", Host: "mail.a.example", Port: 143, Security: "STARTTLS", Fingerprint: fingerprint},
		{Protocol: "imap", Host: "mail.a.example", Port: 993, Security: "TLS", Fingerprint: fingerprint},
		{Protocol: "smtp", Host: "mail.a.example", Port: 587, Security: "STARTTLS", Fingerprint: fingerprint},
		{Protocol: "irc", Host: "mail.a.example", Port: 6697, Security: "TLS", Fingerprint: fingerprint},
	}
}

func secretIn(p webtest.Page) string { return p.Is(http.StatusOK).Texts("#secret")[0] }

func TestTheAccountAndItsPreferences(t *testing.T) {
	alice := newUser(t)
	c := webtest.Serve(alice).LogIn()
	c.Get("/settings").Says(alice.Addr(), alice.Root().Fingerprint(), "Only your own devices", "iB of ").Lacks("data-theme=")
	check.Equal(t, "the theme", webtest.Attribute(c.Post("/settings/theme", "theme", "dark").All("html")[0], "data-theme"), "dark")
	c.Post("/settings/theme", "theme", "").Lacks("data-theme=")
	c.Post("/settings/theme", "theme", "plaid").Is(http.StatusUnprocessableEntity)

	c.Post("/settings/presence", "away", " At lunch ").Says("Saved").Lacks(" checked")
	c.Post("/settings/presence", "shown", "on", "away", strings.Repeat("z", 201)).Is(http.StatusUnprocessableEntity)
	check.Equal(t, "her away text", alice.Away(), "At lunch")
	check.Equal(t, "she is shown", check.Must(alice.Shown())(t), false)
	c.Post("/settings/presence", "shown", "on")
	check.Equal(t, "she is shown and not away", check.Must(alice.Shown())(t) && alice.Away() == "", true)
	c.Get("/settings/apps").Says("No port is open")
	c.Get("/settings/apps/mail.mobileconfig").Is(http.StatusNotFound)

	alice.Server.Stop()
	c.Get("/settings").Is(http.StatusOK).Says("Not known. Your server is out of reach", alice.Addr())
}

func TestADeviceJoinsByALinkUntilItIsRevoked(t *testing.T) {
	alice := newUser(t)
	site := webtest.Serve(alice)
	c := site.LogIn()
	c.Post("/settings/devices", "password", "guess").Is(http.StatusForbidden).Lacks("ums-join")
	enrol := func(sendOnly string) *uatest.Device {
		link := secretIn(c.Post("/settings/devices", "password", strings.ToUpper(site.Password), "send-only", sendOnly))
		return uatest.Join(t, alice.Server, check.Must(wire.ParseJoinLink(link))(t))
	}
	laptop, script := enrol(""), enrol("on")
	check.Equal(t, "which only send", [2]bool{laptop.SendOnly(), script.SendOnly()}, [2]bool{false, true})
	c.Get("/settings/devices").Says(laptop.DeviceName(), "Sends only", "Serves these pages", "--rotate").Lacks("Revoked")

	c.Post("/settings/devices/revoke", "name", alice.DeviceName()).Is(http.StatusConflict)
	c.Post("/settings/devices/revoke", "name", laptop.DeviceName()).Says("Revoked")
	revoked := slices.DeleteFunc(check.Must(alice.Account(alice.Ctx))(t).Devices, func(d ua.Device) bool { return !d.Revoked })
	check.Equal(t, "the laptop alone is revoked", len(revoked) == 1 && revoked[0].Name == laptop.DeviceName(), true)
}

// rotate adds a password in the browser, uses it, and removes it by a login that it made itself.
func rotate(t *testing.T, site *webtest.Site, accounts login.Accounts) {
	c := site.LogIn()
	c.Post("/settings/passwords", "label", "phone").Is(http.StatusForbidden)
	second := *site
	second.Password = secretIn(c.Post("/settings/passwords", "label", "phone", "password", site.Password))
	c.Post("/settings/passwords", "label", "Phone", "password", site.Password).Is(http.StatusUnprocessableEntity).Says("called")
	listed := c.Get("/settings/passwords").Lacks(second.Password).Texts(".items")[0]
	check.Equal(t, "the older is this login's", strings.Index(listed, "This login") < strings.Index(listed, "phone") && strings.Count(listed, "This login") == 1, true)

	app := check.Must(accounts.Login(t.Context(), site.Name, second.Password))(t)
	defer app.Close()
	remover, bystander := second.LogIn(), second.LogIn()
	check.Equal(t, "where removing one's own leads", remover.Post("/settings/passwords/remove", "label", "phone").Path, "/login")
	check.Is(t, "logging in with it", check.Err(accounts.Login(t.Context(), site.Name, second.Password)), ua.ErrLogin)
	check.Is(t, "making another by it", check.Err(app.AppPasswords.Add(t.Context(), "again")), ua.ErrRevoked)
	<-app.Revoked
	check.Eventually(t, "its other browser is logged out", func() bool { return strings.HasPrefix(bystander.Get("/settings/apps").Path, "/login") })
	check.Equal(t, "it is still listed", strings.Contains(c.Get("/settings/passwords").Texts(".items")[0], "phone"), false)
}

func TestTheAppPasswordsOfABridge(t *testing.T) {
	alice := newUser(t)
	rotate(t, webtest.Serve(alice), alice.Agent)
}

func TestTheAppPasswordsOfAHostedAccount(t *testing.T) {
	site, host := newHosted(t)
	rotate(t, site, host)
	c := site.LogIn()
	c.Get("/settings/passwords").Says("cannot be removed").Lacks("/settings/passwords/remove")
	c.Post("/settings/passwords/remove", "label", hosted.FirstLabel).Is(http.StatusForbidden).Says("last password")
}

func TestAHostedAccountHasNoDevices(t *testing.T) {
	site, _ := newHosted(t)
	c := site.LogIn()
	c.Get("/settings").Says("Your server holds your keys").Lacks("/settings/devices")
	c.Post("/settings/devices", "password", site.Password).Is(http.StatusNotFound)
	c.Post("/settings/devices/revoke", "name", wire.HostedDevice).Is(http.StatusNotFound)
}

func TestSettingsForOtherApps(t *testing.T) {
	site := webtest.Serve(newUser(t), withPorts)
	c, digits := site.LogIn(), strings.Repeat("ab", 31)+"cd"
	c.Get("/settings/apps").Says(
		fingerprint, "set folder = imaps://alice@mail.a.example:993/ set smtp_url = smtp://alice@mail.a.example:587/ set ssl_force_tls = yes",
		"/server add ums mail.a.example/6697 -tls -ssl -tls_fingerprint="+digits+" -ssl_fingerprint="+digits+" -nicks=alice", "No port is open for newsreaders",
	).Lacks(">143<", site.Password)

	var profile struct {
		Account struct {
			Items []struct {
				XMLName xml.Name
				Text    string `xml:",chardata"`
			} `xml:",any"`
		} `xml:"dict>array>dict"`
	}
	check.OK(t, xml.Unmarshal([]byte(c.Get("/settings/apps/mail.mobileconfig").Lacks(site.Password).Body), &profile))
	account := map[string]string{}
	for pair := range slices.Chunk(profile.Account.Items, 2) {
		account[pair[0].Text] = pair[1].XMLName.Local + " " + pair[1].Text
	}
	for key, want := range map[string]string{
		"EmailAddress": "string alice@a.example", "IncomingMailServerPortNumber": "integer 993", "IncomingMailServerUseSSL": "true ",
		"OutgoingMailServerHostName": "string mail.a.example", "OutgoingMailServerPortNumber": "integer 587", "OutgoingMailServerUseSSL": "true ",
	} {
		check.Equal(t, key, account[key], want)
	}
}

func TestThePagesInABrowser(t *testing.T) {
	alice := newUser(t)
	alice.Another()
	check.Must(alice.AddPassword("<b>טלפון</b> " + strings.Repeat("w", 44)))(t)
	site := webtest.Serve(alice, withPorts)
	tab := browsertest.Open(t, site.Link())
	tab.Go("/settings")
	tab.Inspect("account")

	tab.Click(".tabs a", "Devices")
	tab.Sees("h2", "Your devices")
	tab.Inspect("devices")
	tab.Type("[name=password]", site.Password+"\r")
	tab.Sees(".qr", "QR code")
	tab.Inspect("join-link")

	tab.Click(".tabs a", "Passwords")
	tab.Sees("h2", "App passwords")
	tab.Inspect("passwords")
	tab.Type("main input[name=label][required]", "Thunderbird")
	tab.Type("[name=password]", site.Password+"\r")
	tab.Sees("h2", "The password for Thunderbird")
	tab.Inspect("new-password")
	tab.Click("a", "Done")
	tab.Click(`[data-confirm*="Thunderbird"]`, "Remove")
	tab.Click("#question button", "Remove")
	tab.Sees("#note", "The password is removed")
	check.Equal(t, "passwords left", len(check.Must(alice.Passwords())(t)), 2)

	tab.Click(".tabs a", "Other apps")
	tab.Click("summary", "mutt")
	tab.Click("summary", "WeeChat")
	browsertest.Eval[bool](tab, `(scrollTo(0, 0), true)`)
	tab.Inspect("apps")
}
