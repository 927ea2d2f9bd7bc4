package atom

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestAttachmentsAreDownloadsWithRanges(t *testing.T) {
	w, s := newBlog(t, public)
	sound := uatest.Noise(3 << 20)
	files := slices.Concat(uatest.Attach("talk.mp3", sound), uatest.Attach("../a\"\u202e.svg", []byte("<svg onload=alert(1)>")))
	files[0].MediaType, files[1].MediaType = "audio/mpeg", "image/svg+xml"
	id := w.Alice.Delivered(w.Alice.Send(w.Alice.Ctx, ua.Draft{To: []string{"notes"}, Subject: "Talk", Text: strings.NewReader("Listen."), Attachments: files}))

	talk := linkIn(s.feed(notes + feedFile).Entries[0].Links, "enclosure")
	check.Equal(t, "the enclosure", talk.Type+" "+talk.Title, "audio/mpeg talk.mp3")
	if s.handed.Load() > 3<<20 {
		t.Errorf("the feed took %d bytes from the server", s.handed.Load())
	}
	whole := s.get(talk.Address)
	check.Equal(t, "the file", bytes.Equal(whole.Body.Bytes(), sound), true)
	s.handed.Store(0)
	part := s.get(talk.Address, "Range", "bytes=3000000-3000099", "If-Range", whole.Header().Get("ETag"))
	if part.Code != http.StatusPartialContent || !bytes.Equal(part.Body.Bytes(), sound[3000000:3000100]) || s.handed.Load() > 1<<20 {
		t.Errorf("a range gives %d, and takes %d bytes from the server", part.Code, s.handed.Load())
	}
	check.Equal(t, "past the end", s.get(talk.Address, "Range", "bytes=9000000-").Code, http.StatusRequestedRangeNotSatisfiable)
	check.Equal(t, "unchanged", s.get(talk.Address, "If-None-Match", whole.Header().Get("ETag")).Code, http.StatusNotModified)

	post := notes + "posts/" + id.String()
	wantIn(t, s.text(post), "3.0 MiB", post+"/2/a%22.svg")
	wantIn(t, fmt.Sprint(s.get(post+"/2/x.html").Header()), `attachment; filename="a\".svg"`, "application/octet-stream", "sandbox", "nosniff")
	for _, number := range []string{"0", "3", "-1", "x"} {
		s.wantAbsent("attachment "+number, post+"/"+number+"/a")
	}
	w.Alice.MustSync()
	w.Alice.Delivered(w.Alice.Retract(w.Alice.Ctx, id))
	s.wantAbsent("once retracted", talk.Address)
}

func TestABodyThatStayedWithAGuestIsFetchedOrElseExcused(t *testing.T) {
	w, s := newBlog(t, public)
	invite := check.Must(w.Alice.Invite(w.Alice.Ctx, "notes", target.Rights{Post: true}))(t)
	photo := uatest.Noise(200 << 10)
	post := func(text string) string {
		draft := ua.Draft{To: []string{invite.Link()}, Text: strings.NewReader(text), Attachments: uatest.Attach("a.png", photo)}
		return notes + "posts/" + w.Bob.Delivered(w.Bob.Send(w.Bob.Ctx, draft)).String()
	}
	check.Equal(t, "the file", s.text(post("Near.")+"/1/a.png") == string(photo), true)
	far := post("Far.")
	w.B.Stop()
	wantIn(t, s.text(far), "Far.", "out of reach")
	check.Equal(t, "its file", s.get(far+"/1/a.png").Code, http.StatusServiceUnavailable)
}
