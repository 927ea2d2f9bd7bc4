package talk_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// colleagues returns two users of one server, and makes the test parallel.
func colleagues(t *testing.T) (alice, bob *uatest.Device) {
	t.Parallel()
	server := tatest.Start(t, "a.example")
	return uatest.Join(t, server, server.AddUser("alice")), uatest.Join(t, server, server.AddUser("bob"))
}

// share makes a target, and has others join it.
func share(t *testing.T, owner *ua.Agent, kind target.Kind, name string, options ua.TargetOptions, others ...*ua.Agent) {
	t.Helper()
	check.Must(owner.NewTarget(kind, name, options))(t)
	invite := check.Must(owner.Invite(t.Context(), name, target.Rights{}))(t)
	for _, other := range others {
		check.Must(other.Accept(t.Context(), invite, ""))(t)
		check.OK(t, other.Sync(t.Context()))
	}
	check.OK(t, owner.Sync(t.Context()))
}

// tell says lines, and returns their IDs.
func tell(d *uatest.Device, in string, texts ...string) (ids []tism.ID) {
	d.T.Helper()
	for _, p := range d.MustSay(in, texts...) {
		ids = append(ids, p.ID)
	}
	return ids
}

func answer(d *uatest.Device, in string, parent tism.ID, text string) tism.ID {
	d.T.Helper()
	awaitMessage(d, parent)
	return check.Must(d.Say(d.Ctx, in, ua.Line{Text: text, Parent: parent}))(d.T)[0].ID
}

func write(d *uatest.Device, to, subject, text string) tism.ID {
	d.T.Helper()
	return d.Delivered(d.Send(d.Ctx, ua.Draft{To: []string{to}, Subject: subject, Text: strings.NewReader(text)}))
}

func awaitMessage(d *uatest.Device, id tism.ID) {
	d.T.Helper()
	check.Eventually(d.T, "the message comes", func() bool { return d.Sync(d.Ctx) == nil && check.Err(d.Message(id)) == nil })
}

// numbered returns the texts of some lines.
func numbered(from, to int) (texts []string) {
	for n := from; n <= to; n++ {
		texts = append(texts, fmt.Sprintf("line %03d", n))
	}
	return texts
}

func history(t *testing.T, who *ua.Agent, in string) (texts []string) {
	for _, p := range check.Must(who.History(t.Context(), in, ua.Span{Limit: ua.MaxPage}))(t) {
		texts = append(texts, p.Text)
	}
	return texts
}

func unread(t *testing.T, who *ua.Agent, in string) int {
	for _, c := range check.Must(who.Conversations())(t) {
		if c.Name == in {
			return c.Unread
		}
	}
	return 0
}

// send posts a line, as the form does.
func send(c *webtest.Client, name, text string, fields ...string) webtest.Page {
	return c.Post("/talk/say", append(fields, "name", name, "text", text, "token", rand.Text())...)
}

// await returns a page once it has a text.
func await(t *testing.T, c *webtest.Client, path, text string) (p webtest.Page) {
	t.Helper()
	check.Eventually(t, path+" says "+text, func() bool {
		p = c.Get(path)
		return strings.Contains(p.Text(), text)
	})
	return p.Is(http.StatusOK)
}

// follow opens the link that has a text.
func follow(t *testing.T, c *webtest.Client, p webtest.Page, text string) webtest.Page {
	t.Helper()
	for _, a := range p.All("a") {
		if href := webtest.Attribute(a, "href"); webtest.Text(a) == text && href != "" {
			return c.Get(href).Is(http.StatusOK)
		}
	}
	t.Fatalf("%s has no link %q", p.Path, text)
	return p
}

// readAll presses the button that marks a page's lines where there are no scripts.
func readAll(c *webtest.Client, name string, p webtest.Page) webtest.Page {
	fields := []string{"name", name}
	for _, input := range p.All("input") {
		if webtest.Attribute(input, "name") == "id" {
			fields = append(fields, "id", webtest.Attribute(input, "value"))
		}
	}
	return c.Post("/talk/read", fields...).Is(http.StatusOK)
}

// undos returns the names of a page's buttons that take a post away.
func undos(p webtest.Page) (names []string) {
	for _, button := range p.All("button") {
		if webtest.Attribute(button, "form") == "take-back" && webtest.Attribute(button, "data-confirm") != "" {
			names = append(names, webtest.Attribute(button, "aria-label"))
		}
	}
	return names
}
