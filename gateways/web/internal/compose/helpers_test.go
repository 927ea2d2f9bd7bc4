package compose_test

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"math/rand/v2"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
	"example.org/ums/ua/uatest"
)

// sheet is the composer in one tab, with what its fields have.
type sheet struct {
	webtest.Page
	url.Values
	t      *testing.T
	client *webtest.Client
	action *url.URL
}

func open(t *testing.T, c *webtest.Client, path string) *sheet {
	t.Helper()
	return read(t, c, c.Get(path).Is(http.StatusOK))
}

func read(t *testing.T, c *webtest.Client, p webtest.Page) *sheet {
	t.Helper()
	forms := p.All("#composer")
	if len(forms) != 1 {
		t.Fatalf("%s (%d) is no composer: %s", p.Path, p.Status, p.Text())
	}
	s := &sheet{Page: p, Values: url.Values{}, t: t, client: c, action: check.Sure(url.Parse(webtest.Attribute(forms[0], "action")))}
	for n := range forms[0].Descendants() {
		switch name, kind := webtest.Attribute(n, "name"), webtest.Attribute(n, "type"); {
		case n.Data == "input" && kind != "file" && kind != "checkbox":
			s.Add(name, webtest.Attribute(n, "value"))
		case n.Data == "textarea" && n.FirstChild != nil:
			s.Set(name, n.FirstChild.Data)
		}
	}
	s.Set("text", s.Get("text"))
	return s
}

// fill sets fields, which are names and values in turn.
func (s *sheet) fill(fields ...string) *sheet {
	for i := 0; i < len(fields); i += 2 {
		s.Set(fields[i], fields[i+1])
	}
	s.Set("count", strconv.Itoa(check.Sure(strconv.Atoi(s.Get("count")))+1))
	return s
}

// has requires fields likewise.
func (s *sheet) has(fields ...string) *sheet {
	s.t.Helper()
	for i := 0; i < len(fields); i += 2 {
		check.Equal(s.t, "the field "+fields[i], s.Get(fields[i]), fields[i+1])
	}
	return s
}

// press sends the form as a browser without scripts does, with files as names and contents in turn.
func (s *sheet) press(button string, files ...string) webtest.Page {
	s.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, name := range slices.Sorted(maps.Keys(s.Values)) {
		for _, value := range s.Values[name] {
			check.OK(s.t, form.WriteField(name, strings.ReplaceAll(value, "\n", "\r\n")))
		}
	}
	for i := 0; i < len(files); i += 2 {
		check.Sure(io.WriteString(check.Sure(form.CreateFormFile("upload", files[i])), files[i+1]))
	}
	check.OK(s.t, form.WriteField("do", button))
	check.OK(s.t, form.Close())
	r := s.client.Request(http.MethodPost, s.action.String(), &body)
	r.Header.Set("Content-Type", form.FormDataContentType())
	// The page that follows is another part's, so an empty composer shows its note.
	client, browser := *s.client, *s.client.Client
	client.Client, browser.CheckRedirect = &browser, func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	p := client.Send(r)
	if next := p.Header.Get("Location"); next != "" {
		p = client.Get("/compose")
		p.Path = next
	}
	return p
}

// next is press for a button that shows the form again.
func (s *sheet) next(button string, files ...string) *sheet {
	s.t.Helper()
	return read(s.t, s.client, s.press(button, files...))
}

// send presses Send, and again after the step that shows the routes.
func (s *sheet) send() webtest.Page {
	s.t.Helper()
	return s.next("send").press("send").Says("Sent")
}

// request returns one that the script would make.
func (s *sheet) request(path string, fields ...string) *http.Request {
	for name, values := range s.Values {
		for _, value := range values {
			fields = append(fields, name, value)
		}
	}
	r := s.client.Form("/compose"+path+"?"+s.action.RawQuery, fields...)
	r.Header.Set("Ums-Script", "form")
	return r
}

type state struct {
	Key, Files, Note, Filed string
	Unfiled                 bool
	Due                     int64
}

func (s *sheet) script(path string, fields ...string) (got state) {
	s.t.Helper()
	check.OK(s.t, json.Unmarshal([]byte(s.client.Send(s.request(path, fields...)).Is(http.StatusOK).Body), &got))
	return got
}

func (s *sheet) upload(name string, size int64, content io.Reader) *http.Request {
	r := s.client.Request(http.MethodPost, "/compose/attach?key="+s.Get("key")+"&tab="+s.Get("tab"), content)
	r.ContentLength = size
	r.Header.Set("Ums-Script", "form")
	r.Header.Set("Ums-Name", url.PathEscape(name))
	return r
}

func (s *sheet) reload() *sheet {
	s.t.Helper()
	return open(s.t, s.client, "/compose?key="+s.Get("key")+"&"+s.action.RawQuery)
}

func noise(size int) string {
	data := make([]byte, size)
	check.Sure(rand.NewChaCha8([32]byte{byte(size)}).Read(data))
	return string(data)
}

// arrived waits for the only message in a folder.
func arrived(d *uatest.Device, folder ua.Folder) ua.Message {
	d.T.Helper()
	check.Eventually(d.T, "a message in "+string(folder), func() bool { d.MustSync(); return len(d.MustList(folder)) > 0 })
	all := d.MustList(folder)
	check.Equal(d.T, "the messages in "+string(folder), len(all), 1)
	return all[0]
}

func opened(d *uatest.Device, id tism.ID) (h letter.Header, text string) {
	d.T.Helper()
	d.OK(d.Read(d.Ctx, id, letter.Visitor{
		Header: func(header letter.Header) error { h = header; return nil },
		Text: func(r io.Reader) error {
			piece, err := io.ReadAll(r)
			text += string(piece)
			return err
		},
	}))
	return h, text
}

// friends returns a world in which Bob has accepted Alice, and she has logged in.
func friends(t *testing.T) (*uatest.World, *webtest.Client) {
	w := uatest.NewWorld(t)
	w.Bob.OK(w.Bob.AddContact(w.Bob.Ctx, w.Alice.Address()))
	return w, webtest.Serve(w.Alice).LogIn()
}
