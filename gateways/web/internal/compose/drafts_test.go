package compose_test

import (
	"bytes"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.org/ums/gateways/web"
	"example.org/ums/gateways/web/internal/compose/drafts"
	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// onDisk returns all that the working copies in a directory have.
func onDisk(t *testing.T, dir string) (all []byte) {
	check.OK(t, filepath.WalkDir(filepath.Join(dir, "drafts"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all = append(append(all, path...), check.Must(os.ReadFile(path))(t)...)
		}
		return err
	}))
	return all
}

func TestADraftIsSealedAndOutlastsTheServer(t *testing.T) {
	w, dir := uatest.NewWorld(t), t.TempDir()
	here := func(c *web.Config) { c.Dir = dir }
	site := webtest.Serve(w.Alice, here)
	c := site.LogIn()
	s := open(t, c, link.Compose).fill("to", "bob@b.example, garden, half@", "bcc", "carol@c.example; dave@c.example", "subject", "Rhubarb", "text", "Rhubarb leaves")
	s.script("/save")
	file := strings.Repeat("Rhubarb ", 128<<10)
	c.Send(s.upload("Rhubarb ü.txt", int64(len(file)), strings.NewReader(file))).Is(http.StatusOK)
	s.script("/file")
	first := arrived(w.Alice, ua.Drafts)

	if got := s.fill("text", "Rhubarb stalks").script("/save"); !got.Unfiled || got.Due == 0 {
		t.Errorf("after more typing: %+v", got)
	}
	check.Equal(t, "the message in Drafts", arrived(w.Alice, ua.Drafts).ID, first.ID)
	if disk := onDisk(t, dir); bytes.Contains(disk, []byte("Rhubarb")) || len(disk) < len(file) {
		t.Errorf("the %d bytes on disk are not the sealed draft", len(disk))
	}

	site.Close()
	c = webtest.ServeAccounts(t, w.Alice.Agent, site.Name, site.Password, here).LogIn()
	s = open(t, c, link.Draft(first.ID)).has("to", "bob@b.example, garden, half@", "text", "Rhubarb stalks")
	s.Says("Rhubarb ü.txt", "1.0 MiB")
	s.press("close")
	second := arrived(w.Alice, ua.Drafts)
	if mail := w.Alice.MustMail(second.ID); !strings.Contains(mail, "Rhubarb stalks") || !strings.Contains(mail, "Bcc: carol@c.example,\r\n dave@c.example\r\n") ||
		!second.Has(ua.Drafted) || string(w.Alice.Attachments(second.ID)["Rhubarb ü.txt"]) != file {
		t.Errorf("Drafts has %.900s", mail)
	}
	elsewhere := webtest.ServeAccounts(t, w.Alice.Agent, site.Name, site.Password).LogIn()
	open(t, elsewhere, link.Draft(second.ID)).has("to", "bob@b.example, garden, half@", "bcc", "carol@c.example, dave@c.example", "subject", "Rhubarb", "text", "Rhubarb stalks")

	s.press("discard").Says("discarded")
	w.Alice.Has(ua.Drafts)
	if left := len(onDisk(t, dir)); left > 2000 {
		t.Errorf("%d bytes are left", left)
	}
}

func TestAMailClientsDraftIsFinished(t *testing.T) {
	w, c := friends(t)
	w.Alice.MustAppend(ua.Drafts, strings.ReplaceAll(`From: Alice <alice@a.example>
To: "Smith, Bob" <bob@b.example>
Bcc: alice@a.example
Subject: =?UTF-8?Q?Gr=C3=BC=C3=9Fe?=
Message-ID: <draft@a.example>
In-Reply-To: <earlier@b.example>
References: <first@b.example> <earlier@b.example>
X-Mozilla-Draft-Info: internal/draft; vcard=0
Content-Type: multipart/mixed; boundary=b

--b
Content-Type: text/html; charset=utf-8

<p>Dear <b>Bob</b>,</p>
--b
Content-Type: image/png; name="dot.png"
Content-Transfer-Encoding: base64

AAECAw==
--b--
`, "\n", "\r\n"))
	s := open(t, c, link.Draft(arrived(w.Alice, ua.Drafts).ID)).has("to", "bob@b.example", "bcc", "alice@a.example", "subject", "Grüße")
	s.Says("becomes plain text", "dot.png", "Dear Bob,")
	s.fill("text", "Dear Bob, hello.").send()
	m := arrived(w.Bob, ua.Inbox)
	h, text := opened(w.Bob, m.ID)
	if h.InReplyTo != "earlier@b.example" || len(h.References) != 2 || text != "Dear Bob, hello." || string(w.Bob.Attachments(m.ID)["dot.png"]) != "\x00\x01\x02\x03" {
		t.Errorf("got %+v and %q", h, text)
	}
	if strings.Contains(w.Bob.MustMail(m.ID), "Bcc") {
		t.Error("it names the blind copy")
	}
	w.Alice.Has(ua.Drafts)
}

func TestTwoTabsKeepBothTexts(t *testing.T) {
	w, c := friends(t)
	one := open(t, c, link.WriteTo(w.Bob.Addr())).fill("subject", "One", "text", "start").next("check", "a.txt", "shared")
	two, key := one.reload(), one.Get("key")
	overtaken := one.fill("text", "start, on").request("/save")
	one.fill("text", "start, one").script("/save")
	c.Send(overtaken).Is(http.StatusOK)

	parted := two.fill("subject", "Two", "text", "start, two").script("/save")
	if parted.Key == key || !strings.Contains(parted.Note, "another tab") {
		t.Fatalf("the second tab got %+v", parted)
	}
	check.Equal(t, "the key for a tab that has not heard", two.fill("text", "start, two, more").script("/save", "leaving", "yes").Key, parted.Key)
	one.reload().has("text", "start, one")
	w.Alice.Has(ua.Drafts, "One", "Two")

	one.press("discard")
	w.Alice.Has(ua.Drafts, "Two")
	two.send()
	m := arrived(w.Bob, ua.Inbox)
	if _, text := opened(w.Bob, m.ID); text != "start, two, more" || string(w.Bob.Attachments(m.ID)["a.txt"]) != "shared" {
		t.Errorf("got %q", text)
	}
	w.Alice.Has(ua.Drafts)
}

func TestUploadsAreBounded(t *testing.T) {
	w, dir := uatest.NewWorld(t), t.TempDir()
	c := webtest.Serve(w.Alice, func(c *web.Config) { c.Dir = dir }).LogIn()
	// begin starts an upload that stalls, and returns what breaks it off.
	begin := func(size int64) (answer chan int, cut func()) {
		s := open(t, c, link.Compose).fill("subject", "Large")
		s.script("/save")
		body, feed := io.Pipe()
		cut, answer = func() { feed.CloseWithError(io.ErrUnexpectedEOF) }, make(chan int, 1)
		t.Cleanup(cut)
		go func() {
			response, err := c.Do(s.upload("large", size, io.MultiReader(strings.NewReader(noise(100_000)), body)))
			if err == nil {
				answer <- response.StatusCode
				response.Body.Close()
			}
		}()
		return answer, cut
	}
	partial := func(want int) {
		t.Helper()
		check.Eventually(t, "the uploads under way", func() bool { return len(check.Sure(filepath.Glob(filepath.Join(dir, "drafts", "*", "*.tmp")))) == want })
	}
	answer, _ := begin(drafts.MaxAttached + 1)
	check.Equal(t, "past the limit", <-answer, http.StatusRequestEntityTooLarge)

	_, cutOne := begin(drafts.MaxAttached)
	_, cutTwo := begin(drafts.MaxAttached)
	partial(2)
	answer, _ = begin(1 << 20)
	check.Equal(t, "past the account's limit", <-answer, http.StatusUnprocessableEntity)
	cutOne()
	cutTwo()
	partial(0)
	if left := len(onDisk(t, dir)); left > 10_000 {
		t.Errorf("%d bytes are left", left)
	}
	c.Get("/compose?key=../../sessions").Is(http.StatusNotFound)
}

func TestAbandonedDraftsGo(t *testing.T) {
	w, dir := uatest.NewWorld(t), t.TempDir()
	here := func(c *web.Config) { c.Dir = dir }
	site := webtest.Serve(w.Alice, here)
	open(t, site.LogIn(), link.Compose).fill("subject", "Old").next("check", "a.bin", noise(100_000))
	for _, draft := range check.Sure(filepath.Glob(filepath.Join(dir, "drafts", "*", "open", "*"))) {
		check.OK(t, os.Chtimes(draft, time.Time{}, time.Now().AddDate(0, 0, -31)))
	}
	c := webtest.ServeAccounts(t, w.Alice.Agent, site.Name, site.Password, here).LogIn()
	open(t, c, link.Draft(arrived(w.Alice, ua.Drafts).ID)).has("subject", "Old").Says("a.bin")
	check.Equal(t, "the bytes on disk", len(onDisk(t, dir)), 0)
}

func TestAnOpenTabKeepsItsFilesWhenItsWorkingCopyHasGone(t *testing.T) {
	w, dir := uatest.NewWorld(t), t.TempDir()
	c := webtest.Serve(w.Alice, func(c *web.Config) { c.Dir = dir }).LogIn()
	s := open(t, c, link.Compose).fill("subject", "Old")
	s.script("/save")
	c.Send(s.upload("a.bin", 5, strings.NewReader("bytes"))).Is(http.StatusOK)
	s.action.RawQuery = "draft=" + s.script("/file").Filed
	for _, draft := range check.Sure(filepath.Glob(filepath.Join(dir, "drafts", "*", "open", "*"))) {
		check.OK(t, os.RemoveAll(draft))
	}
	if got := s.fill("text", "More").script("/save"); !strings.Contains(got.Files, "a.bin") {
		t.Errorf("the draft is now %+v", got)
	}
}
