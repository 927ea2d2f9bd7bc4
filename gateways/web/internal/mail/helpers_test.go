package mail_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// alone returns a user who has a server to themselves.
func alone(t *testing.T) *uatest.Device {
	t.Parallel()
	server := tatest.Start(t, "a.example")
	return uatest.Join(t, server, server.AddUser("alice"))
}

// file puts mail in a folder. Its name is its subject, and what others answer it by.
func file(d *uatest.Device, folder ua.Folder, name, answers string, flags ...ua.Flag) tism.ID {
	if answers != "" {
		answers = "In-Reply-To: <" + answers + "@c.example>\r\n"
	}
	d.MustAppend(folder, fmt.Sprintf("From: carol@c.example\r\nTo: alice@a.example\r\nMessage-ID: <%s@c.example>\r\n%sSubject: %[1]s\r\n\r\nText of %[1]s\r\n", name, answers), flags...)
	return check.Must(d.FindMessageID(name+"@c.example", ""))(d.T)
}

func say(d *uatest.Device, in string, texts ...string) {
	for _, text := range texts {
		check.Must(d.Say(d.Ctx, in, ua.Line{Text: text}))(d.T)
	}
}

func draft(subject, text string, to ...string) ua.Draft {
	return ua.Draft{To: to, Subject: subject, Text: strings.NewReader(text)}
}

// awaitFolder waits until a running device has so many messages in a folder.
func awaitFolder(d *uatest.Device, name ua.Folder, messages int) {
	d.T.Helper()
	check.Eventually(d.T, fmt.Sprintf("%s has %d", name, messages), func() bool { f, _ := d.Folder(name); return f.Messages == messages })
}

// lists requires the subjects of a page's rows.
func lists(t *testing.T, p webtest.Page, subjects ...string) {
	t.Helper()
	check.Same(t, "the subjects at "+p.Path, p.Is(http.StatusOK).Texts(".mail-subject"), subjects)
}

// shows requires the messages of a thread.
func shows(t *testing.T, c *webtest.Client, chosen tism.ID, want ...tism.ID) {
	t.Helper()
	var got []tism.ID
	for _, n := range c.Get(link.Message(chosen)).Is(http.StatusOK).All(".mail-message") {
		got = append(got, check.Must(tism.ParseID(strings.TrimPrefix(webtest.Attribute(n, "id"), "m-")))(t))
	}
	check.Same(t, "the thread", got, want)
}

// linked returns the address of the first link whose text starts so, or nothing.
func linked(p webtest.Page, text string) string {
	for _, n := range p.All("a") {
		if strings.HasPrefix(webtest.Text(n), text) {
			return webtest.Attribute(n, "href")
		}
	}
	return ""
}

// act ticks the first row of a folder, and presses a button.
func act(c *webtest.Client, action string, in ua.Folder, fields ...string) webtest.Page {
	for _, n := range c.Get(link.Folder(in)).All("input") {
		if webtest.Attribute(n, "name") == "ids" {
			fields = append(fields, "ids", webtest.Attribute(n, "value"))
			break
		}
	}
	return c.Post("/messages/"+action, append(fields, "in", string(in))...)
}

// firstRow returns where the first row of a list leads.
func firstRow(p webtest.Page) string {
	for _, n := range p.All("a") {
		if strings.HasPrefix(webtest.Attribute(n, "id"), "l-") {
			return webtest.Attribute(n, "href")
		}
	}
	return ""
}
