// Package webtest serves the web interface inside a test, as a bridge does, and visits
// it as a browser without scripts would. Package browsertest has a real browser.
package webtest

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/login"
	"example.org/ums/gateways/web"
	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/uatest"
)

// Site is the interface, on a port of loopback.
type Site struct {
	*web.Server
	URL string
	// Name and Password log in.
	Name, Password string

	t testing.TB
}

// Serve keeps a device running, and serves its account until the test ends.
func Serve(d *uatest.Device, options ...func(*web.Config)) *Site {
	password := check.Must(d.AddPassword("web"))(d.T)
	d.KeepRunning()
	return ServeAccounts(d.T, d.Agent, d.Addr(), password, options...)
}

// ServeAccounts is Serve for any accounts, one of which has a name and a password.
func ServeAccounts(t testing.TB, accounts login.Accounts, name, password string, options ...func(*web.Config)) *Site {
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	port := check.Must(door.DefaultCaps(log).Open("127.0.0.1:0", false, nil))(t)
	s := &Site{URL: "http://" + port.Addr().String(), Name: name, Password: password, t: t}
	config := web.Config{Gate: login.NewGate(accounts, log), Site: wire.Site(s.URL), Dir: t.TempDir(), Log: log}
	for _, option := range options {
		option(&config)
	}
	s.Server = web.New(config)
	website, served := door.NewWebsite(s.Server, slog.NewLogLogger(log.Handler(), slog.LevelWarn)), make(chan error)
	go func() { served <- website.Serve(port) }()
	t.Cleanup(func() {
		s.Close()
		check.OK(t, website.Server.Close())
		check.OK(t, <-served)
	})
	return s
}

// Link returns an address that logs in whoever opens it.
func (s *Site) Link() string { return s.URL + s.Pass(s.Name, s.Password) }

// Client keeps cookies, and follows redirections.
type Client struct {
	*http.Client
	URL string

	t testing.TB
}

// NewClient returns one for a site, which has not logged in.
func NewClient(t testing.TB, site string) *Client {
	c := &Client{Client: &http.Client{Jar: check.Must(cookiejar.New(nil))(t), Transport: new(http.Transport)}, URL: site, t: t}
	t.Cleanup(c.CloseIdleConnections)
	return c
}

// LogIn returns a client that has.
func (s *Site) LogIn() *Client {
	s.t.Helper()
	c := NewClient(s.t, s.URL)
	c.Post("/login", "name", s.Name, "password", s.Password, "back", "/login").Is(http.StatusOK)
	return c
}

// Request returns one for a path, to be adjusted and given to Send.
func (c *Client) Request(method, path string, body io.Reader) *http.Request {
	return check.Must(http.NewRequestWithContext(c.t.Context(), method, c.URL+path, body))(c.t)
}

// Form returns the request that posts fields, which are names and values in turn.
func (c *Client) Form(path string, fields ...string) *http.Request {
	values := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		values.Add(fields[i], fields[i+1])
	}
	r := c.Request(http.MethodPost, path, strings.NewReader(values.Encode()))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return r
}

// Send returns the whole answer to a request.
func (c *Client) Send(r *http.Request) Page {
	c.t.Helper()
	response, err := c.Do(r)
	check.OK(c.t, err)
	defer response.Body.Close()
	body := check.Must(io.ReadAll(response.Body))(c.t)
	return Page{Status: response.StatusCode, Header: response.Header, Path: response.Request.URL.RequestURI(), Body: string(body), t: c.t}
}

// Get fetches a page.
func (c *Client) Get(path string) Page {
	c.t.Helper()
	return c.Send(c.Request(http.MethodGet, path, nil))
}

// Post sends a [Client.Form].
func (c *Client) Post(path string, fields ...string) Page {
	c.t.Helper()
	return c.Send(c.Form(path, fields...))
}

// Shows waits for a page that says something. One may leave out what a server is slow to supply.
func (c *Client) Shows(path, text string) (p Page) {
	c.t.Helper()
	check.Eventually(c.t, path+" says "+text, func() bool { p = c.Get(path); return strings.Contains(p.Text(), text) })
	return p
}
