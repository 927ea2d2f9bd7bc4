package operator_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/hosted"
	"example.org/ums/ua/steward"
)

func TestThePasswordAloneOpensIt(t *testing.T) {
	t.Parallel()
	v := serve(t, tatest.Start(t, "a.example"))
	c := webtest.NewClient(t, v.url)
	c.Get("/operator/users").Says("This view is off")
	c.Post("/operator/login", "password", "").Is(http.StatusForbidden)

	first := v.newPassword()
	c.Post("/operator/login", "password", "a guess").Is(http.StatusForbidden).Says("Wrong password")
	v.wantLogged(`msg="login failed" from=127.0.0.1`)
	c.Post("/operator/login", "password", " "+strings.ToUpper(string(first)), "back", "/operator/users").Says("No users yet")
	foreign := c.Form("/operator/users/add", "name", "eve")
	foreign.Header.Set("Sec-Fetch-Site", "cross-site")
	c.Send(foreign).Is(http.StatusForbidden)
	pass := v.Pass(first)
	webtest.NewClient(t, v.url).Get(pass).Says("Taking mail", "no history yet", "Never")

	second := v.newPassword()
	c.Post("/operator/users/add", "name", "eve").Is(http.StatusUnauthorized)
	c.Get(pass).Is(http.StatusForbidden)
	c.Post("/operator/login", "password", string(second), "back", "/operator/users").Says("No users yet")
	c.Post("/operator/logout")
	c.Get("/operator/").Says("Log in to run a.example")
	c.Post("/operator/login", "password", string(second)).Says("Taking mail")
	check.OK(t, steward.RemovePassword(t.Context(), v.agent))
	c.Get("/operator/").Says("This view is off")
	stream := c.Request(http.MethodGet, "/operator/events", nil)
	stream.Header.Set("Accept", "text/event-stream")
	c.Send(stream).Is(http.StatusUnauthorized)
}

func TestNeitherLoginOpensTheOther(t *testing.T) {
	t.Parallel()
	v := serve(t, tatest.Start(t, "a.example"))
	own := v.newPassword()
	theirs := check.Must(hosted.Add(t.Context(), v.agent, v.agent.Config.Dir, wire.AddUserRequest{Name: "operator"}))(t)
	user, operator := webtest.NewClient(t, v.url), webtest.NewClient(t, v.url)
	user.Post("/operator/login", "password", string(theirs)).Is(http.StatusForbidden)
	operator.Post("/login", "name", "operator", "password", string(own)).Is(http.StatusForbidden)
	check.Equal(t, "where the user is", user.Post("/login", "name", "operator", "password", string(theirs)).Path, "/")
	check.Equal(t, "where the operator is", operator.Post("/operator/login", "password", string(own)).Path, "/operator/")

	// Each browser also gets its cookie under the other's name.
	site := check.Must(url.Parse(v.url))(t)
	for c, name := range map[*webtest.Client]string{user: "ums-operator-", operator: "ums-"} {
		c.Jar.SetCookies(site, []*http.Cookie{{Name: name + site.Port(), Value: c.Jar.Cookies(site)[0].Value}})
	}
	user.Get("/operator/users").Says("The operator’s password")
	user.Post("/operator/user/disable", "name", "operator").Is(http.StatusUnauthorized)
	check.Equal(t, "where the operator is sent", operator.Get("/").Path, "/login")
}
