package operator_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/uatest"
)

func field(p webtest.Page, name string) string {
	for _, input := range p.All("input") {
		if webtest.Attribute(input, "name") == name {
			return webtest.Attribute(input, "value")
		}
	}
	return ""
}

func TestAnAccountFromStartToEnd(t *testing.T) {
	t.Parallel()
	v := serve(t, tatest.Start(t, "a.example"))
	c := v.logIn()
	c.Post("/operator/users/add", "name", "bob@b.example").Is(http.StatusUnprocessableEntity).Says("give the name alone")
	link := c.Post("/operator/users/add", "name", " Bob ", "quota", "1.5", "unit", "GiB").Says("bob@a.example is ready").Texts(".copyable")[0]
	uatest.Join(t, v.agent, check.Must(wire.ParseJoinLink(link))(t))
	check.Equal(t, "the quota", v.account("bob").Quota, 3<<29)
	c.Post("/operator/users/add", "name", "bob").Is(http.StatusUnprocessableEntity)
	password := c.Post("/operator/users/add", "name", "carol", "kind", "hosted").Texts(".copyable")[0]
	check.Equal(t, "where carol is", webtest.NewClient(t, v.url).Post("/login", "name", "carol", "password", password).Path, "/")
	if log := v.logged(); strings.Contains(log, link) || strings.Contains(log, password) {
		t.Error("the log has a secret:", log)
	}

	for _, bad := range []string{"", "0", "-1", "1,5", "NaN", "1e30"} {
		c.Post("/operator/user/quota", "name", "bob", "quota", bad, "unit", "GiB").Is(http.StatusUnprocessableEntity).Says("is not a quota")
	}
	check.Equal(t, "the form's quota", field(c.Post("/operator/user/quota", "name", "bob", "quota", "500", "unit", "MiB").Says("bob may store 500 MiB"), "quota"), "500")
	c.Post("/operator/user/disable", "name", "bob").Says("bob is shut out", "Enable")
	c.Get("/operator/users?only=disabled").Says("bob").Lacks("carol")
	c.Post("/operator/user/enable", "name", "bob").Says("bob can log in again")
	check.Equal(t, "since when bob is disabled", v.account("bob").Disabled, 0)

	created := field(c.Get("/operator/user/remove?name=bob").Says("This destroys", "1 device"), "created")
	c.Post("/operator/user/remove", "name", "bob", "created", created, "typed", "carol").Says("type the name bob")
	c.Post("/operator/user/remove", "name", "bob", "created", "1", "typed", "bob").Is(http.StatusConflict)
	check.Equal(t, "whether bob is being removed", v.account("bob").Removing, false)
	c.Post("/operator/user/remove", "name", "bob", "created", created, "typed", "Bob").Says("bob is removed", "carol")
	c.Get("/operator/user?name=bob").Is(http.StatusNotFound)
	for _, act := range []string{"add user", "set quota", "disable user", "enable user", "remove user"} {
		v.wantLogged(fmt.Sprintf(`msg="operator acted" act=%q from=127.0.0.1 user=bob`, act))
	}
}

func TestUsersComeInPages(t *testing.T) {
	t.Parallel()
	v := serve(t, tatest.Start(t, "a.example"))
	for i := range 52 {
		v.agent.AddUser(keys.Name(fmt.Sprintf("u%02d", i)))
	}
	c := v.logIn()
	first := c.Get("/operator/users").Says("u00", "u49").Lacks("u50")
	links := first.All(".button")
	c.Get(webtest.Attribute(links[len(links)-1], "href")).Says("u50", "u51", "First page").Lacks("user-u49")
	check.Equal(t, "users found", len(c.Get("/operator/users?q=U5").All("progress")), 2)
	c.Get("/operator/users?q=nobody").Says("Nobody like that")
}

// stranded has alice's server hold a message for bob's, which is down. It makes the test parallel.
func stranded(t *testing.T) (w *uatest.World, id string) {
	w = uatest.NewWorld(t)
	w.Alice.Deliver("First", w.Bob.Addr())
	w.B.Stop()
	sent := w.Alice.Start("Second", w.Bob.Addr())
	check.Eventually(t, "a failed try", func() bool {
		queue := tatest.Operate(w.A, wire.Queue, nil)
		return len(queue) > 0 && queue[0].Reason != nil
	})
	return w, sent.ID.String()
}

func TestMailForAPeerThatIsDown(t *testing.T) {
	w, id := stranded(t)
	v := serve(t, w.A)
	c := v.logIn()
	c.Get("/operator/queue").Says("1 post waiting", "b.example", "cannot reach", id[:10])
	c.Get("/operator/queue?to=c.example").Says("Nothing waits")
	c.Get("/operator/trace?id="+strings.ToUpper(id[:20])).Says(id, "from alice", "Last error")
	c.Get("/operator/trace?id=%3Cx@y%3E").Is(http.StatusUnprocessableEntity).Says("is no message id")
	c.Post("/operator/queue/retry", "domain", "b.example").Says("brought forward")
	c.Get("/operator/peers").Says("1 behind", "by its link")

	c.Post("/operator/peers/unblock", "domain", "b.example").Says("not blocked", "by its link")
	c.Post("/operator/peers/block", "domain", "B.example").Says("b.example is blocked", "1 post in the queue", "Unblock")
	check.Eventually(t, "an empty queue", func() bool { return len(tatest.Operate(w.A, wire.Queue, nil)) == 0 })
	c.Post("/operator/peers/unblock", "domain", "b.example").Says("no longer blocked", "No peers yet")
	v.wantLogged(`act="retry queue"`, `act="block peer" from=127.0.0.1 domain=b.example`, `act="unblock peer"`)
}
