package content_test

import (
	"encoding/binary"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.org/ums/gateways/web/browsertest"
	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/internal/check"
)

// beacon is another site, which notes what it is asked for.
type beacon struct {
	URL   string
	mu    sync.Mutex
	asked []string
}

func newBeacon(t *testing.T) *beacon {
	b := new(beacon)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		b.mu.Lock()
		defer b.mu.Unlock()
		// For a picture in a style, Chromium names the site whatever the policy. It must not name the message.
		from, _ := url.Parse(r.Referer())
		b.asked = append(b.asked, r.URL.Path+strings.TrimPrefix(from.Path, "/")+r.Header.Get("Cookie"))
		_, _ = w.Write(picture(60, 20))
	}))
	t.Cleanup(server.Close)
	b.URL = strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	return b
}

func (b *beacon) requests() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(b.asked)))
}

const (
	frame  = `document.querySelector("iframe")`
	inside = frame + `.contentDocument`
	// fitted holds once the frame has loaded, and has all of its content in view.
	fitted = inside + `.readyState === "complete" && ` + inside + `.body.innerText && ` + frame + `.style.height && ` +
		inside + `.scrollingElement.scrollHeight <= ` + frame + `.clientHeight && ` + inside + `.scrollingElement.scrollWidth <= ` + frame + `.clientWidth`
)

// The browser complains of whatever its policies must stop, so this also shows that the cleaning alone is enough.
func TestHostileMailIsHarmless(t *testing.T) {
	r, spy := newReader(t), newBeacon(t)
	aimed := strings.NewReplacer("BEACON", spy.URL, "SITE", r.site.URL).Replace
	hostile, script := aimed(string(read(t, "safehtml/testdata/hostile.html"))), aimed(`top.pwned = 1; fetch("BEACON/file")`)
	id := r.receive(mail("You have won", multipart("mixed", text("html", hostile),
		file("prize.html", "text/html", []byte(hostile)),
		file("prize.svg", "image/svg+xml", []byte(`<svg xmlns="http://www.w3.org/2000/svg"><script>`+script+`</script></svg>`)),
		file("prize.png", "image/png", []byte("<!doctype html><script>"+script+"</script>")))))
	tab := browsertest.Open(t, r.site.Link())
	unharmed := func(when string) {
		t.Helper()
		check.Equal(t, when+": a script has run", browsertest.Eval[bool](tab, `"pwned" in window`), false)
	}
	tab.Go(link.Message(id))
	tab.Await(inside + `.getElementById("visible") && ` + inside + `.readyState === "complete"`)
	tab.Sees(".files .notice", "cannot be shown")
	unharmed("in the page")
	check.Same(t, "its links", browsertest.Eval[[]string](tab, `[...`+inside+`.links].map((a) => [a.href, a.target, a.rel].join(" "))`), []string{"https://example.com/offer _blank noopener noreferrer"})
	check.Equal(t, "what could act", browsertest.Eval[int](tab, inside+`.querySelectorAll("script, form, input, button, svg, math, iframe, object, embed, link, base, video, [http-equiv]").length`), 0)
	tab.Inspect("hostile")

	for _, alone := range []string{"/html/2", "/html/2?images=1", "/file/5"} {
		tab.Go(pathOf(id) + alone)
		unharmed(alone)
		tab.Go(r.site.URL + link.Message(id))
	}
	tab.Await(inside + `.getElementById("visible") && ` + inside + `.readyState === "complete"`)
	check.Equal(t, "the requests before", strings.Join(spy.requests(), " "), "")

	tab.Click("a", "Show images")
	tab.Await(inside + `.URL.endsWith("images=1") && ` + inside + `.readyState === "complete"`)
	pictures := []string{"/picture-img", "/picture-sheet", "/picture-srcset", "/picture-style", "/picture-table"}
	check.Eventually(t, "the pictures are fetched", func() bool { return len(spy.requests()) >= len(pictures) })
	check.Same(t, "the requests after", spy.requests(), pictures)
	unharmed("with pictures")
}

// silence returns a second of it, as a telephone would record it.
func silence() []byte {
	const rate = 8000
	wave := binary.LittleEndian.AppendUint32([]byte("RIFF"), 36+2*rate)
	wave = append(wave, "WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x40\x1f\x00\x00\x80\x3e\x00\x00\x02\x00\x10\x00data"...)
	return append(binary.LittleEndian.AppendUint32(wave, 2*rate), make([]byte, 2*rate)...)
}

const newsletter = `<style>td { font-family: Georgia, serif } .button { background: #b4532a; color: #fff; padding: 10px 18px; border-radius: 6px; text-decoration: none }</style>
<body bgcolor="#f3eee6"><table width="600" align="center" cellpadding="20" cellspacing="0" bgcolor="#ffffff" style="width: 600px">
<tr><td style="padding: 0"><img src="cid:banner.png" width="600" height="120" alt="The bay"></td></tr>
<tr><td><h1 style="margin: 0; color: #b4532a">Harbour notes</h1><p>The ferry runs until ten from April, and the slipway reopens on Saturday.</p>
<p><a class="button" href="https://example.com/times">See the timetable</a></p><img src="https://example.com/map.png" width="200" height="60" alt="A map"></td></tr></table>`

const onePage = "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n" +
	"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n"

func TestMailIsShownInPlace(t *testing.T) {
	r := newReader(t)
	notes := r.receive(mail("Harbour notes", multipart("alternative", text("plain", "The ferry, in plain words."),
		multipart("related", text("html", newsletter), file("banner.png", "image/png", picture(600, 120))))))
	tab := browsertest.Open(t, r.site.Link())
	tab.Go(link.Message(notes))
	tab.Await(fitted + ` && ` + inside + `.images[0].naturalWidth === 600`)
	tab.Resize(browsertest.Phone)
	tab.Await(fitted)
	tab.Inspect("newsletter")

	// A refresh leaves the frame alone.
	browsertest.Eval[bool](tab, inside+`.kept = true; document.addEventListener("ums:refreshed", () => (window.refreshed = true)); true`)
	reply := r.receive(mail("Lunch", text("html", `<div dir="ltr">Yes, at <a href="https://example.com">noon</a>.</div><blockquote type="cite">Lunch?</blockquote>`)))
	tab.Await(`window.refreshed && ` + inside + `.kept`)
	tab.Click(".as-text", "Plain text")
	tab.Sees(".prose", "in plain words")
	tab.Await(`!` + frame + `.checkVisibility()`)

	tab.Go(link.Message(reply))
	tab.Await(fitted)
	tab.Click(".marks summary", "Verified")
	tab.Sees(".marks dd", "reached you sealed")
	tab.Inspect("reply")

	files := r.receive(mail("From the office", multipart("mixed", text("plain", "All of today's."),
		file("bay.png", "image/png", picture(300, 200)), file("voice mail.wav", "audio/wav", silence()),
		file("fax.tif", "image/tiff", read(t, "fax/testdata/g4.tif")), file("order.pdf", "application/pdf", []byte(onePage)),
		file(strings.Repeat("Quarterly", 20)+".xlsx", "application/zip", []byte("PK")), file("דוח <b>שנתי.txt", "text/plain", []byte("a")))))
	tab.Go(link.Message(files))
	tab.Await(`document.querySelector("audio").duration === 1 && document.querySelector(".picture img").naturalWidth === 300 && document.querySelector(".pages img").naturalHeight === 200`)
	tab.Inspect("files")
	browsertest.Eval[bool](tab, `document.querySelector(".files ul").scrollIntoView(); true`)
	tab.Inspect("files-below")
}
