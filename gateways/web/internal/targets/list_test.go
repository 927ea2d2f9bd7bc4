package targets_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/office"
	"example.org/ums/ua/uatest"
)

const listPage = "/about/list?name=dev"

// openList makes alice the list dev@a.example, at which a stranger's mail is held under some subjects.
func openList(t *testing.T, w *uatest.World, internet *uatest.Internet, subjects ...string) {
	internet.Lists.MaxSize.Store(uatest.MaxInternetMail)
	var running sync.WaitGroup
	running.Go(func() { internet.Lists.Run(t.Context(), w.A.Agent().ListNews()) })
	t.Cleanup(running.Wait)
	check.Must(w.Alice.NewTarget(target.Group, "dev", ua.TargetOptions{}))(t)
	w.Alice.MustSync()
	check.Must(w.Alice.OpenList(t.Context(), "dev", "dev@a.example", wire.ListRules{HoldStrangers: true}))(t)
	to := check.Must(internet.Find(t.Context(), "dev@a.example", 0))(t)
	for _, subject := range subjects {
		mail := "From: Carol <carol@c.example>\r\nSubject: " + subject + "\r\n\r\nIs <script>this</script> the place to ask?\r\n"
		check.Must(internet.Deliver(t.Context(), office.Incoming{From: "carol@c.example", Vouched: true, To: []office.Addressee{to}, Mail: strings.NewReader(mail)}))(t)
	}
}

func TestRunningAMailingList(t *testing.T) {
	w := uatest.NewWorld(t)
	openList(t, w, uatest.OpenInternet(t, w.A), "A question", "Cheap watches")
	c := webtest.Serve(w.Alice).LogIn()
	c.Get("/about?name=dev").Says("the server of a.example can read it")
	c.Get(listPage).Says("Held mail 2", "A question", "not a subscriber")
	for _, h := range check.Must(w.Alice.HeldMail(t.Context(), "dev@a.example"))(t) {
		page, verdict := "/about/held?name=dev&id="+h.ID.String(), map[string]string{"A question": "approve", "Cheap watches": "reject"}[h.Subject]
		c.Get(page).Says("Is <script>this</script> the place")
		c.Post("/about/held", "name", "dev", "id", h.ID.String()).Is(refused)
		c.Post("/about/held", "name", "dev", "id", h.ID.String(), "verdict", verdict).Is(http.StatusOK)
		c.Get(page).Is(http.StatusNotFound)
	}
	w.Alice.AwaitMessages("dev", 1)
	w.Alice.Has("dev", "A question")

	c.Post("/about/subscriber", "name", "dev", "address", "dave@d.example").Says("dave@d.example Has not confirmed yet")
	c.Post("/about/subscriber", "name", "dev", "address", "dave@d.example", "remove", "yes").Says("is off the list", "Subscribers 0")
}
