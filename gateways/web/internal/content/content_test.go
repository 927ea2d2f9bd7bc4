package content_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"log/slog"
	"mime"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"example.org/ums/gateways/web"
	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/hosted"
	"example.org/ums/ua/uatest"
)

// reader is Alice at her browser, and Bob, who writes to her.
type reader struct {
	*webtest.Client
	t    *testing.T
	site *webtest.Site
	bob  *uatest.Device
}

func newReader(t *testing.T) reader {
	t.Parallel()
	server := tatest.Start(t, "a.example")
	alice, bob := uatest.Join(t, server, server.AddUser("alice")), uatest.Join(t, server, server.AddUser("bob"))
	alice.OK(alice.AddContact(alice.Ctx, bob.Address()))
	site := webtest.Serve(alice)
	return reader{site.LogIn(), t, site, bob}
}

func pathOf(id tism.ID) string { return "/content/" + id.String() }

// receive returns once Alice has some mail.
func (r reader) receive(mail string) tism.ID {
	id := r.bob.Delivered(r.bob.SendRaw(r.bob.Ctx, []string{"alice@a.example"}, strings.NewReader(mail)))
	check.Eventually(r.t, "the mail arrives", func() bool { return r.Get(pathOf(id)).Status != http.StatusNotFound })
	return id
}

func (r reader) open(mail string) webtest.Page {
	return r.Get(pathOf(r.receive(mail))).Is(http.StatusOK)
}

func mail(subject, entity string) string {
	return "From: Bob <bob@a.example>\r\nTo: alice@a.example\r\nSubject: " + subject + "\r\n" + entity
}

func multipart(subtype string, parts ...string) string {
	return fmt.Sprintf("Content-Type: multipart/%s; boundary=%[1]s\r\n\r\n--%[1]s\r\n%s\r\n--%[1]s--\r\n", subtype, strings.Join(parts, "\r\n--"+subtype+"\r\n"))
}

func text(subtype, body string) string {
	return "Content-Type: text/" + subtype + "; charset=utf-8\r\n\r\n" + body
}

// file returns a part whose Content-ID is its name.
func file(name, mediaType string, content []byte) string {
	lines := slices.Collect(slices.Chunk(base64.StdEncoding.AppendEncode(nil, content), 76))
	return fmt.Sprintf("Content-Type: %s\r\nContent-ID: <%s>\r\nContent-Disposition: %s\r\nContent-Transfer-Encoding: base64\r\n\r\n%s",
		mediaType, name, mime.FormatMediaType("attachment", map[string]string{"filename": name}), bytes.Join(lines, []byte("\r\n")))
}

func picture(width, height int) []byte {
	dots := image.NewRGBA(image.Rect(0, 0, width, height))
	for i := range width * height {
		dots.Set(i%width, i/width, color.RGBA{uint8(40 + 160*(i/width)/height), 140, uint8(200 - 100*(i%width)/width), 255})
	}
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, dots) // A buffer takes anything.
	return encoded.Bytes()
}

func read(t *testing.T, path string) []byte { return check.Must(os.ReadFile(path))(t) }

func attributes(p webtest.Page, selector, name string) (values []string) {
	for _, n := range p.All(selector) {
		values = append(values, webtest.Attribute(n, name))
	}
	return values
}

func TestAwkwardMailIsRead(t *testing.T) {
	const samples = "../../../../ua/letter/testdata/"
	var all map[string]struct {
		Word        string `json:"search_word"`
		Attachments []string
	}
	check.OK(t, json.Unmarshal(read(t, samples+"expected.json"), &all))
	check.Equal(t, "there are samples", len(all) > 0, true)
	r := newReader(t)
	for name, want := range all {
		original := string(read(t, samples+name))
		p := r.open(original).Says(want.Word)
		for _, file := range want.Attachments {
			check.Equal(t, name+" lists "+file, slices.Contains(attributes(p, ".file", "title"), "Download "+file), true)
		}
		check.Equal(t, name, r.Get(p.Path+"/raw").Body, original)
	}
}

func TestTextIsBoundedAndKeepsSecrets(t *testing.T) {
	r := newReader(t)
	r.open(mail("Invites", text("plain", "<b>One</b> ums-invite-secretone, two ums-invite-secrettwo"))).Says("<b>One</b> ums-invite-…").Lacks("secretone", "secrettwo")
	long := r.open(mail("Long", text("plain", strings.Repeat("All work and no play.\r\n", 20_000)+"The end"))).Says("too long to show").Lacks("The end")
	all := r.Get(long.Path + "/text")
	check.Equal(t, "all of it", all.Body, strings.Repeat("All work and no play.\n", 20_000)+"The end\n")
	check.Equal(t, "its type", all.Header.Get("Content-Type"), "text/plain; charset=utf-8")
	r.open(mail("Blank", multipart("alternative", text("plain", " "), text("html", "<p>Only here")))).Says("Only here")
}

func TestHTMLHasAPolicyOfItsOwn(t *testing.T) {
	r := newReader(t)
	r.open(mail("Local", text("html", "<p>Hello"))).Lacks("Show images")
	p := r.open(mail("Remote", multipart("alternative", text("plain", "In plain words"), multipart("related",
		"Content-Type: text/html; charset=iso-8859-1\r\n\r\n<p>Gr\xfc\xdfe ums-invite-secret<img src=cid:logo.png><img src=https://spy.example/a>",
		file("logo.png", "image/png", picture(4, 4)))))).Says("Show images", "In plain words")
	source := attributes(p, "iframe", "src")[0]
	for _, c := range []struct{ query, dest, sources string }{{"", "iframe", "data:"}, {"?images=1", "document", "data:"}, {"?images=1", "iframe", "data: http: https:"}} {
		request := r.Request(http.MethodGet, source+c.query, nil)
		request.Header.Set("Sec-Fetch-Dest", c.dest)
		frame := r.Send(request).Is(http.StatusOK).Lacks("secret")
		policy := frame.Header.Get("Content-Security-Policy")
		if !strings.HasPrefix(policy, "sandbox ") || strings.Contains(policy, "script") || !strings.Contains(policy, "default-src 'none'") || !strings.HasSuffix(policy, "img-src 'self' "+c.sources) {
			t.Errorf("%v has the policy %s", c, policy)
		}
		check.Equal(t, "it names the remote picture", strings.Contains(frame.Body, "spy.example"), c.sources != "data:")
		check.Equal(t, "its charset is heeded", strings.Contains(frame.Text(), "Grüße"), true)
		check.Equal(t, "the enclosed picture", r.Get(attributes(frame, "img", "src")[0]).Body, string(picture(4, 4)))
	}
}

func TestFilesAreServedAsNothingThatRuns(t *testing.T) {
	r := newReader(t)
	for _, c := range []struct{ name, said, shown, served string }{
		{"a.html", "text/html", "a.html", ""},
		{"a.svg", "image/svg+xml", "a.svg", ""},
		{"a.png", "application/xhtml+xml", "a.png", ""},
		{"../bill\u202efdp\u200b.exe", "application/x-msdownload", "billfdp.exe", ""},
		{"a.js", "image/png", "a.js", "image/png"},
		{"Grüße.WAV", "application/octet-stream", "Grüße.WAV", "audio/wav"},
	} {
		p := r.open(mail("File", multipart("mixed", text("plain", "See"), file(c.name, c.said, []byte("<script>1</script>"))))).Says("18 B")
		check.Same(t, "the name", attributes(p, ".file", "title"), []string{"Download " + c.shown})
		got := r.Get(attributes(p, ".file", "href")[0]).Is(http.StatusOK)
		disposition, params, err := mime.ParseMediaType(got.Header.Get("Content-Disposition"))
		check.OK(t, err)
		want := []string{"inline", c.shown, c.served, "nosniff", "sandbox;"}
		if c.served == "" {
			want[0], want[2] = "attachment", "application/octet-stream"
		}
		check.Same(t, c.name, []string{disposition, params["filename"], got.Header.Get("Content-Type"), got.Header.Get("X-Content-Type-Options"), strings.Fields(got.Header.Get("Content-Security-Policy"))[0]}, want)
		r.Get(p.Path + "/html/3").Is(http.StatusNotFound)
		r.Get(p.Path + "/fax/3/1").Is(http.StatusNotFound)
	}
}

func TestAHostedUserSeeksInALargeRecording(t *testing.T) {
	t.Parallel()
	server := tatest.Start(t, "a.example")
	password := check.Must(hosted.Add(t.Context(), server, server.Config.Dir, wire.AddUserRequest{Name: "alice"}))(t)
	host := hosted.New(hosted.Config{Dir: server.Config.Dir, Operator: server, Dial: server.Dial, Clock: server.Now, Log: slog.New(slog.DiscardHandler)})
	t.Cleanup(func() { check.OK(t, host.Close()) })
	site := webtest.ServeAccounts(t, host, "alice", string(password), func(c *web.Config) { c.Hosted = true })
	r, sound := reader{site.LogIn(), t, site, uatest.Join(t, server, server.AddUser("bob"))}, uatest.Noise(700_000)
	source := attributes(r.open(mail("Call", multipart("mixed", file("call.wav", "audio/x-wav", sound)))), "audio", "src")[0]
	check.Equal(t, "all of it", r.Get(source).Body == string(sound), true)
	for asked, want := range map[string][]byte{"0-": sound, "400001-400100": sound[400_001:400_101], "-7": sound[len(sound)-7:]} {
		request := r.Request(http.MethodGet, source, nil)
		request.Header.Set("Range", "bytes="+asked)
		check.Equal(t, asked, r.Send(request).Is(http.StatusPartialContent).Body == string(want), true)
	}
}

func TestAGlanceListsFilesWithoutFetching(t *testing.T) {
	w := uatest.NewWorld(t)
	id := w.Bob.Delivered(w.Bob.Send(w.Bob.Ctx, ua.Draft{To: []string{w.Alice.Addr()}, Subject: "Large", Attachments: uatest.Attach("film.mp4", uatest.Noise(700_000))}))
	w.Alice.MustSync()
	glance := check.Must(w.Alice.Glance(t.Context(), id))(t)
	check.Equal(t, "it is sure", glance.Sure, false)
	check.Equal(t, "the file", glance.Outline.Lay().Files[0].Name(), "film.mp4")
	check.Equal(t, "the transfers", len(w.Alice.Transfers), 0)
	check.Equal(t, "the body bears it out", check.Must(w.Alice.BorneOut(t.Context(), id))(t).SketchedAs(glance.Outline), true)
	check.Equal(t, "that fetched it", len(w.Alice.Transfers) > 0, true)
}

func TestAFaxIsShownPageByPage(t *testing.T) {
	r := newReader(t)
	p := r.open(mail("Fax", multipart("mixed", file("fax.tif", "image/tiff", read(t, "fax/testdata/g3-2d-fill-lsb.tif")), file("bad.tif", "image/tiff", []byte("II")))))
	p.Says("Page 1 of 2", "Page 2 of 2", "cannot be shown here: it is damaged")
	second := check.Must(png.DecodeConfig(strings.NewReader(r.Get(attributes(p, "img", "src")[1]).Is(http.StatusOK).Body)))(t)
	check.Equal(t, "its shape", image.Pt(second.Width, second.Height), image.Pt(1728, 200))
}
