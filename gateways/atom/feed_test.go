package atom

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/kiosk"
	"example.org/ums/ua/uatest"
)

func TestOnlyPublicBlogsAndDigestsAreShown(t *testing.T) {
	w, s := newBlog(t, public)
	for name, c := range map[string]struct {
		kind    target.Kind
		options ua.TargetOptions
	}{
		"private": {target.Blog, ua.TargetOptions{}}, "org": {target.Blog, ua.TargetOptions{Audience: target.Colleagues}},
		"forum": {target.Forum, public}, "mailbox": {target.Mailbox, public}, "closed": {target.Blog, public},
		"outward": {target.Room, ua.TargetOptions{Audience: target.Anyone, Direction: target.Outward}},
		"duplex":  {target.Blog, ua.TargetOptions{Audience: target.Anyone, Direction: target.Duplex}},
	} {
		check.Must(w.Alice.NewTarget(c.kind, name, c.options))(t)
		w.Alice.MustSync()
		id := w.Alice.Deliver("Secret", name)
		if name == "closed" {
			wantIn(t, s.text("/public/closed/"), "Secret")
			w.Alice.OK(w.Alice.CloseTarget(name))
		}
		w.Alice.MustSync()
		for _, path := range []string{"", "/", "/" + feedFile, "/posts/" + id.String()} {
			got := s.get("/public/" + name + path)
			check.Equal(t, name+path, fmt.Sprint(got.Code, got.Body), fmt.Sprint(http.StatusNotFound, s.get("/public/nothing/").Body))
		}
		s.wantAbsent("a post under another's name", notes+"posts/"+id.String())
	}
	wantIn(t, s.text("/public/NOTES/"), "Nothing has been posted yet", `type="application/atom+xml" title="Notes" href="/public/notes/feed.atom"`)
	check.Equal(t, "without the slash", s.get("/public/notes").Header().Get("Location"), notes)
	for _, address := range []string{"/public/%00/", "/public/%ff/", notes + "?before=x", notes + "?before=" + tism.ID{1}.String(), notes + "posts/" + tism.ID{}.String()} {
		s.wantAbsent(address, address)
	}
}

func TestPagesGoOnAcrossRotationsAndATransfer(t *testing.T) {
	w, s := newBlog(t, public)
	invite := check.Must(w.Alice.Invite(w.Alice.Ctx, "notes", target.Rights{Post: true, Read: true}))(t)
	check.Must(w.Bob.Accept(w.Bob.Ctx, invite, "notes"))(t)
	w.Bob.MustSync()
	id, first := s.feed(notes+feedFile).ID, w.Bob.Deliver("First", "notes")
	want := []string{"First"}
	for range 2 {
		var texts []string
		for range kiosk.PageSize + 3 {
			texts = append(texts, fmt.Sprint("Post ", len(want)+len(texts)))
		}
		sent := check.Must(w.Alice.SendTexts(w.Alice.Ctx, []string{"notes"}, "", texts...))(t)
		w.Alice.Delivered(sent[len(sent)-1], nil)
		check.Must(w.Alice.Rotate(w.Alice.Ctx, "notes"))(t)
		want = append(want, texts...)
	}
	slices.Reverse(want)
	check.Same(t, "titles", s.titles(notes), want)
	f := s.feed(notes + feedFile)
	check.Equal(t, "the feed's id", f.ID, id)
	check.Equal(t, "a page's length", len(f.Entries), kiosk.PageSize)
	wantIn(t, s.text(notes+"posts/"+first.String()), "About First", "bob@b.example")

	check.Eventually(t, "bob has the latest keys", func() bool {
		w.Bob.MustSync()
		return check.Sure(w.Bob.Target(w.Bob.Ctx, "notes")).ID == check.Sure(w.Alice.Target(w.Alice.Ctx, "notes")).ID
	})
	w.Alice.OK(w.Alice.Transfer(w.Alice.Ctx, "notes", w.Bob.Address()))
	check.Eventually(t, "bob takes it over", func() bool { return w.Bob.TakeOver(w.Bob.Ctx, "notes") == nil })
	heirs := newSite(t, w.B)
	check.Eventually(t, "his server shows it all", func() bool {
		w.Alice.MustSync()
		w.Bob.MustSync()
		return heirs.get(notes).Code == http.StatusOK && slices.Equal(heirs.titles(notes), want)
	})
	check.Equal(t, "the id there", heirs.feed(notes+feedFile).ID, id)
	s.wantAbsent("at the old server", notes)
}

func TestABlogKeepsItsPagesAndItsNameWhileARotationWaits(t *testing.T) {
	w, s := newBlog(t, public)
	check.Must(w.Alice.SetTarget("notes", target.Change{Home: "b.example"}))(t)
	w.Alice.MustSync()
	check.Must(w.Alice.Canvass(w.Alice.Ctx, "notes"))(t)
	w.Alice.Deliver("Before", "notes")
	check.Eventually(t, "a post at another home shows", func() bool { return slices.Equal(s.titles(notes), []string{"Before"}) })

	w.Peering.Cut()
	if _, err := w.Alice.Rotate(w.Alice.Ctx, "notes"); err == nil {
		t.Fatal("it rotated without its home")
	}
	colleague := uatest.Join(t, w.A, w.A.AddUser("carol"))
	check.Must(colleague.NewTarget(target.Blog, "notes", public))(t)
	colleague.MustSync()
	check.Same(t, "meanwhile", s.titles(notes), []string{"Before"})
	wantIn(t, s.text(notes), "A blog by alice@a.example")

	w.Peering.Heal()
	old := tatest.Operate(w.A, wire.Exhibit, wire.ExhibitRequest{Name: "notes"}).Invite.Target
	check.Eventually(t, "the successor has the name", func() bool {
		w.Alice.MustSync()
		return tatest.Operate(w.A, wire.Exhibit, wire.ExhibitRequest{Name: "notes"}).Invite.Target != old
	})
	w.Alice.Deliver("After", "notes")
	check.Eventually(t, "both show", func() bool { return slices.Equal(s.titles(notes), []string{"After", "Before"}) })
}

// No command opens a target that was private, but a policy can.
func TestALinkThatWasNotPublicIsNotShown(t *testing.T) {
	w, s := newBlog(t, public)
	first := tatest.Operate(w.A, wire.Exhibit, wire.ExhibitRequest{Name: "notes"}).Invite.Target
	inside := w.Alice.Deliver("Inside", "notes")
	check.Must(w.Alice.Rotate(w.Alice.Ctx, "notes"))(t)
	w.Alice.Deliver("Outside", "notes")
	s.meddle = func(op string, _, reply []byte) []byte {
		var found wire.Reply[wire.Exhibited]
		if op != wire.Exhibit.Name || codec.Decode(reply, &found) != nil || found.Value.Charter.ID() != first {
			return reply
		}
		found.Value.Charter.Policy.Audience = target.Colleagues
		return codec.Encode(found)
	}
	check.Same(t, "titles", s.titles(notes), []string{"Outside"})
	s.wantAbsent("its own page", notes+"posts/"+inside.String())
}

func TestOneBlogCannotTakeEveryTurn(t *testing.T) {
	w, s := newBlog(t, public)
	lane := func(name string) byte { return check.Must(kiosk.New(s).Open(t.Context(), name))(t).ID[0] }
	other := "notes"
	for i := 0; i < 5 && lane(other) == lane("notes"); i++ {
		other = fmt.Sprint("other", i)
		check.Must(w.Alice.NewTarget(target.Blog, other, public))(t)
		w.Alice.MustSync()
	}
	var asked, stalled atomic.Int64
	resume := make(chan struct{})
	s.meddle = func(op string, request, reply []byte) []byte {
		if asked.Add(1); op == wire.Browse.Name && bytes.Contains(request, []byte("notes")) {
			stalled.Add(1)
			<-resume
		}
		return reply
	}
	var readers sync.WaitGroup
	defer readers.Wait()
	defer close(resume)
	for range turns {
		readers.Go(func() { s.get(notes) })
	}
	check.Eventually(t, "all are under way", func() bool { return asked.Load() >= turns+turnsEach })
	wantIn(t, s.text(At("", other).Home), "Nothing has been posted yet")
	check.Equal(t, "the turns that it has", stalled.Load(), turnsEach)
}

func TestWhatIsRetractedOrExpiredGoesAtOnce(t *testing.T) {
	w, s := newBlog(t, ua.TargetOptions{ExpireAfter: time.Hour})
	old := w.Alice.Deliver("Old", "notes")
	w.A.Advance(40 * time.Minute)
	regretted := w.Alice.Deliver("Regretted", "notes")
	w.Alice.Deliver("New", "notes")
	s.text(notes + "posts/" + regretted.String())
	tag := s.get(notes + feedFile).Header().Get("ETag")
	check.Equal(t, "unchanged", s.get(notes+feedFile, "If-None-Match", tag).Code, http.StatusNotModified)
	check.Equal(t, "after a restart", newSite(t, w.A).get(notes+feedFile, "If-None-Match", tag).Code, http.StatusNotModified)

	w.Alice.Delivered(w.Alice.Retract(w.Alice.Ctx, regretted))
	check.Equal(t, "changed", s.get(notes+feedFile, "If-None-Match", tag).Code, http.StatusOK)
	check.Same(t, "titles", s.titles(notes), []string{"New", "Old"})
	s.wantAbsent("the retracted post", notes+"posts/"+regretted.String())
	w.A.Advance(40 * time.Minute)
	check.Same(t, "titles later", s.titles(notes), []string{"New"})
	s.wantAbsent("the expired post", notes+"posts/"+old.String())
}

func TestForgeriesAndNoticesAreLeftOutAndDoubtsShown(t *testing.T) {
	w, s := newBlog(t, public)
	forged := s.plant(w.Alice, "bob@b.example", tism.Summary{Type: tism.Text, Subject: "Forged"})
	notice := s.plant(w.Alice, "eve@unknown.example", tism.Summary{Type: tism.Join, Subject: "Notice"})
	unknown := s.plant(w.Alice, "eve@unknown.example", tism.Summary{Type: tism.Text, Subject: "Unknown"})
	s.plant(w.Alice, "eve@unknown.example", tism.Summary{Type: tism.Text, Subject: "Claimed", Origin: tism.Hook, From: "alice@a.example"})
	check.Same(t, "titles", s.titles(notes), []string{"Claimed", "Unknown"})
	s.wantAbsent("the forgery", notes+"posts/"+forged.String())
	s.wantAbsent("the notice", notes+"posts/"+notice.String())
	f := s.feed(notes + feedFile)
	check.Equal(t, "a claim", f.Entries[0].Author.Name, "(unsigned) alice@a.example")
	check.Equal(t, "who made it", f.Entries[0].Contributor.Name, "(not verified) eve@unknown.example")
	wantIn(t, s.text(notes+"posts/"+unknown.String()), "<mark>(not verified)</mark> <bdi>eve@unknown.example")
}

func TestADigestNamesAuthorAndModerator(t *testing.T) {
	w := uatest.NewWorld(t)
	check.Must(w.Alice.NewTarget(target.Digest, "best", public))(t)
	earlier := w.Bob.Deliver("Earlier", w.Alice.Addr())
	w.Alice.Deliver("Own", "best")
	w.Alice.MustSync()
	w.Alice.Delivered(w.Alice.Forward(w.Alice.Ctx, earlier, ua.Draft{To: []string{"best"}}))
	s := newSite(t, w.A)
	check.Same(t, "in order of posting", s.titles("/public/best/"), []string{"Earlier", "Own"})
	e := s.feed("/public/best/" + feedFile).Entries[0]
	check.Equal(t, "the people", e.Author.Name+" "+e.Contributor.Name, "bob@b.example alice@a.example")
	wantIn(t, s.text("/public/best/"), "<bdi>bob@b.example</bdi>, passed on by <bdi>alice@a.example</bdi>")
}

func TestAnAnswerNamesItsParentOnAnotherPage(t *testing.T) {
	w, s := newBlog(t, public)
	parent := w.Alice.Deliver("Question", "notes")
	check.Must(w.Alice.SendTexts(w.Alice.Ctx, []string{"notes"}, "", slices.Repeat([]string{"Filler"}, kiosk.PageSize)...))(t)
	w.Alice.MustSync()
	answer := w.Alice.Delivered(w.Alice.Reply(w.Alice.Ctx, parent, ua.Draft{Text: strings.NewReader("Answer.")}))
	check.Equal(t, "its parent", s.feed(notes + feedFile).Entries[0].Parent, reply{entryID(parent), "https://web.example" + notes + "posts/" + parent.String()})
	wantIn(t, s.text(notes+"posts/"+answer.String()), `href="`+notes+"posts/"+parent.String())
}

func TestAPostNamesNeitherItsOtherRecipientsNorAPrivateParent(t *testing.T) {
	w, s := newBlog(t, public)
	id := w.Alice.Delivered(w.Alice.SendRaw(w.Alice.Ctx, []string{"notes"}, strings.NewReader(
		"From: alice@a.example\r\nTo: hidden@b.example\r\nIn-Reply-To: <hidden@mail.example>\r\nSubject: Open\r\n\r\nFor all.\r\n")))
	for _, address := range []string{notes, notes + feedFile, notes + "posts/" + id.String()} {
		text := s.text(address)
		wantIn(t, text, "For all.")
		check.Equal(t, "something private at "+address, strings.Contains(text, "hidden@"), false)
	}
}

func TestAPageCostsWhatItShows(t *testing.T) {
	w, s := newBlog(t, public)
	const size, count = 4 << 10, 10 * kiosk.PageSize
	sent := check.Must(w.Alice.SendTexts(w.Alice.Ctx, []string{"notes"}, "Long", slices.Repeat([]string{strings.Repeat("x", size)}, count)...))(t)
	w.Alice.Delivered(sent[count-1], nil)
	s.text(notes)
	if cold := s.handed.Swap(0); cold < size*kiosk.PageSize || cold > 2*size*kiosk.PageSize {
		t.Errorf("the first page took %d bytes from the server", cold)
	}
	if s.text(notes + feedFile); s.handed.Load() > 2*size {
		t.Errorf("the same posts took %d bytes again", s.handed.Load())
	}
}

func TestOneSourceCannotAskWithoutEnd(t *testing.T) {
	_, s := newBlog(t, public)
	ask := func(from string) *httptest.ResponseRecorder {
		r, w := httptest.NewRequest(http.MethodGet, "/public/%00/", nil), httptest.NewRecorder()
		r.RemoteAddr = from
		s.handler.ServeHTTP(w, r)
		return w
	}
	last := ask("192.0.2.1:1")
	for i := 0; i < 5000 && last.Code == http.StatusNotFound; i++ {
		last = ask(fmt.Sprint("192.0.2.1:", i+2))
	}
	check.Equal(t, "the answer", fmt.Sprint(last.Code, " ", last.Header().Get("Retry-After")), "429 10")
	check.Equal(t, "another's", ask("192.0.2.2:1").Code, http.StatusNotFound)
}
