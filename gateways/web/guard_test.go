package web_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"example.org/ums/gateways/web"
	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestAForeignHostIsRefusedOnLoopback(t *testing.T) {
	site := webtest.Serve(uatest.NewWorld(t).Alice, func(c *web.Config) { c.Site = "https://mail.a.example" })
	c := webtest.NewClient(t, site.URL)
	port := ":" + check.Must(url.Parse(site.URL))(t).Port()
	for host, want := range map[string]int{
		"127.0.0.1" + port: 200, "localhost" + port: 200, "LOCALHOST:1": 200, "[::1]" + port: 200, "mail.a.example": 200, "Mail.A.Example:8443": 200,
		"rebound.example" + port: 421, "127.0.0.1.rebound.example": 421, "localhost.rebound.example": 421, "a.example": 421, "192.0.2.1" + port: 421,
	} {
		r := c.Request(http.MethodGet, "/login", nil)
		r.Host = host
		check.Equal(t, "the status under "+host, c.Send(r).Status, want)
	}
}

func TestNoPasswordIsTakenInTheClear(t *testing.T) {
	site := webtest.Serve(uatest.NewWorld(t).Alice, func(c *web.Config) { c.Site = "http://mail.a.example" })
	for _, c := range []struct {
		scheme, from, told string
		want               int
	}{
		{"http", "192.0.2.7:999", "", 403}, {"http", "192.0.2.7:999", "https", 403}, {"https", "192.0.2.7:999", "", 200},
		{"http", "127.0.0.1:999", "http", 403}, {"http", "127.0.0.1:999", "https", 200},
	} {
		r, answer := httptest.NewRequest(http.MethodGet, c.scheme+"://mail.a.example/login", nil), httptest.NewRecorder()
		r.RemoteAddr = c.from
		r.Header.Set("X-Forwarded-Proto", c.told)
		site.ServeHTTP(answer, r)
		check.Equal(t, c.scheme+" from "+c.from+", said to be "+c.told, answer.Code, c.want)
	}
}

func TestAnotherSiteCanOnlyLink(t *testing.T) {
	w := uatest.NewWorld(t)
	id := w.Bob.Deliver("Hello", w.Alice.Addr())
	w.Alice.Has(ua.Inbox, "Hello")
	c := webtest.Serve(w.Alice).LogIn()
	send := func(r *http.Request, fields ...string) int {
		for i := 0; i < len(fields); i += 2 {
			r.Header.Set(fields[i], fields[i+1])
		}
		return c.Send(r).Status
	}
	page := "/message/" + id.String()
	for _, from := range []string{"cross-site", "same-site"} {
		check.Equal(t, "a form", send(c.Form("/logout"), "Sec-Fetch-Site", from, "Sec-Fetch-Dest", "document"), 403)
		for _, as := range []string{"image", "iframe", "script", "empty"} {
			check.Equal(t, "a request for "+as, send(c.Request(http.MethodGet, page, nil), "Sec-Fetch-Site", from, "Sec-Fetch-Dest", as), 403)
		}
		check.Equal(t, "a link", send(c.Request(http.MethodGet, page, nil), "Sec-Fetch-Site", from, "Sec-Fetch-Dest", "document"), 200)
	}
	for _, origin := range []string{"http://other.example", "http://127.0.0.1:1", "null"} {
		check.Equal(t, "an old browser's form from "+origin, send(c.Form("/logout"), "Origin", origin), 403)
	}
	check.Equal(t, "read, after those links", w.Alice.MustMessage(id).Has(ua.Seen), false)
	check.Equal(t, "where the user's own visit ends", c.Get(page).Is(200).Path, page)
	check.Equal(t, "read, after that", w.Alice.MustMessage(id).Has(ua.Seen), true)
}

func TestEveryAnswerHasTheStrictPolicy(t *testing.T) {
	site := webtest.Serve(uatest.NewWorld(t).Alice)
	c := site.LogIn()
	for _, path := range []string{"/", "/login", "/nothing", "/message/x", "/static/nothing"} {
		header := c.Get(path).Header
		policy := header.Get("Content-Security-Policy")
		if !strings.HasPrefix(policy, "default-src 'none'; script-src 'self';") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s has the policy %q", path, policy)
		}
		check.Equal(t, "sniffing at "+path, header.Get("X-Content-Type-Options"), "nosniff")
	}
	home := c.Get("/")
	check.Equal(t, "caching", home.Header.Get("Cache-Control"), "no-store")
	for _, n := range append(home.All("script"), home.All("link")...) {
		c.Get(webtest.Attribute(n, "src") + webtest.Attribute(n, "href")).Is(200)
	}
}
