package web_test

import (
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"example.org/ums/gateways/web"
	"example.org/ums/gateways/web/browsertest"
	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/ua/uatest"
)

func TestALoginLeadsBackToThePageAskedFor(t *testing.T) {
	site := webtest.Serve(uatest.NewWorld(t).Alice)
	c := webtest.NewClient(t, site.URL)
	check.Equal(t, "a stranger's page", c.Get("/folder?name=inbox").Path, "/login?back=%2Ffolder%3Fname%3Dinbox")
	c.Post("/talk/say", "name", "x").Is(401).Says("You have been logged out")
	c.Post("/login", "name", "alice", "password", "wrong").Is(403).Says("Wrong address or password.").Lacks("wrong")
	c.Post("/login", "name", "alice", "password", strings.Repeat("x", 1<<16)).Is(400)

	typed := " " + strings.ToUpper(site.Password) + "\r\n"
	for back, want := range map[string]string{
		"/folder?name=inbox": "/folder?name=inbox", "": "/", "//other.example": "/", `/\other.example`: "/", "/\t/other.example": "/",
		"https://other.example/": "/", `/x/../\other.example`: "/",
	} {
		check.Equal(t, "the page after "+back, c.Post("/login", "name", " Alice@A.example ", "password", typed, "back", back).Is(200).Path, want)
	}
}

// awaitEnd returns once the server has ended a client's stream of events, after an act.
func awaitEnd(t *testing.T, c *webtest.Client, act func()) {
	response, err := c.Do(c.Request(http.MethodGet, "/events", nil))
	check.OK(t, err)
	defer response.Body.Close()
	check.Equal(t, "the stream's status", response.StatusCode, 200)
	act()
	check.Must(io.Copy(io.Discard, response.Body))(t)
}

func TestLoggingOutVoidsTheCookie(t *testing.T) {
	site := webtest.Serve(uatest.NewWorld(t).Alice)
	c, other, thief := site.LogIn(), site.LogIn(), webtest.NewClient(t, site.URL)
	at := check.Must(url.Parse(site.URL))(t)
	thief.Jar.SetCookies(at, c.Jar.Cookies(at))
	awaitEnd(t, thief, func() { c.Post("/logout").Is(200) })
	check.Equal(t, "where a copy of the cookie leads", thief.Get("/").Path, "/login")
	check.Equal(t, "where another browser's does", other.Get("/").Path, "/")
}

func TestRemovingThePasswordEndsItsSessions(t *testing.T) {
	w := uatest.NewWorld(t)
	c := webtest.Serve(w.Alice).LogIn()
	awaitEnd(t, c, func() { w.Alice.OK(w.Alice.RemovePassword("web")) })
	check.Equal(t, "where the cookie leads", c.Get("/").Path, "/login")
}

func TestASessionOutlastsTheServerAndItsDiskOpensNothing(t *testing.T) {
	w, dir := uatest.NewWorld(t), t.TempDir()
	inDir := func(c *web.Config) { c.Dir = dir }
	first := webtest.Serve(w.Alice, inDir)
	c := first.LogIn()
	awaitEnd(t, c, first.Close)

	// The cookie's name has the port, so the second server is asked under the first one's.
	c.URL = webtest.ServeAccounts(t, w.Alice.Agent, "", "", inDir).URL
	r := c.Request(http.MethodGet, "/", nil)
	r.Host = strings.TrimPrefix(first.URL, "http://")
	check.Equal(t, "where the cookie leads", c.Send(r).Is(200).Path, "/")

	files := check.Must(fs.Glob(os.DirFS(dir), "sessions/*"))(t)
	check.Equal(t, "sessions", len(files), 1)
	if kept := files[0] + string(check.Must(fs.ReadFile(os.DirFS(dir), files[0]))(t)); strings.Contains(kept, first.Password) || strings.Contains(kept, "alice") {
		t.Errorf("the disk has %q", kept)
	}
}

func TestInABrowserARefusalKeepsTheFormAndThePageStaysCurrent(t *testing.T) {
	w := uatest.NewWorld(t)
	site := webtest.Serve(w.Alice)
	tab := browsertest.Open(t, site.URL)
	tab.Type("[name=name]", "alice\twrong\r")
	tab.Sees(".refusal", "Wrong address or password.")
	check.Equal(t, "the address", tab.Value("[name=name]"), "alice")
	tab.Inspect("login")
	tab.Type("[name=password]", "\b\b\b\b\b"+site.Password+"\r")
	tab.Sees("#places", "Inbox")
	check.Equal(t, "a script can read the session", browsertest.Eval[bool](tab, `/ums-\d/.test(document.cookie)`), false)

	w.Bob.Deliver("Hello", w.Alice.Addr())
	tab.Sees("#places a.unread", "Inbox")
	tab.Await(`document.title.startsWith("(1) ")`)
	tab.Press("?")
	tab.Sees("dialog", "Search all messages")
	tab.Click("dialog button", "Close")

	tab.Resize(browsertest.Phone)
	tab.Click("button", "Menu")
	tab.Inspect("drawer")
	tab.Click("button", "Log out")
	tab.Sees("h1", "Log in")
}
