package web

import (
	"encoding/json"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestMain(m *testing.M) { rig.Main(m) }

// newWorld gives alice's server a web port, at the address that it returns.
func newWorld(t *testing.T) (rig.World, string) {
	t.Parallel()
	w, address := rig.NewWorld(t), rig.FreeAddress(t)
	w.A.Stop()
	w.A.Serve("--web", address)
	return w, address
}

func curl(t *testing.T, args ...string) string {
	t.Helper()
	return rig.Start(t, exec.Command(rig.Need(t, "curl", "curl"), append([]string{"-q", "-sS", "--noproxy", "*"}, args...)...)).Exits(0)
}

// readFeed gives the feed on standard input to a parser that many feed readers use.
const readFeed = `
import feedparser, json, sys
d = feedparser.parse(sys.stdin.buffer, response_headers={"content-type": sys.argv[1]})
print(json.dumps({"fault": str(d.get("bozo_exception", "")), "version": d.version, "title": d.feed.title, "entries": [{
    "id": e.id, "title": e.title, "author": e.author, "link": e.link, "content": e.content[0].value, "year": e.updated_parsed.tm_year,
    "parent": e.get("thr_in-reply-to", {}).get("ref", ""), "files": [f.href for f in e.enclosures]} for e in d.entries]}))
`

type feed struct {
	Fault, Version, Title string
	Entries               []struct {
		ID, Title, Author, Link, Content, Parent string
		Year                                     int
		Files                                    []string
	}
}

func parseFeed(t *testing.T, address string) (f feed) {
	t.Helper()
	const python = "/usr/bin/python3"
	if exec.Command(python, "-c", "import feedparser").Run() != nil {
		rig.Lack(t, "feedparser, from the package python3-feedparser")
	}
	response, err := http.Get(address)
	check.OK(t, err)
	defer response.Body.Close()
	parser := exec.Command(python, "-c", readFeed, response.Header.Get("Content-Type"))
	parser.Stdin = strings.NewReader(string(check.Must(io.ReadAll(response.Body))(t)))
	check.OK(t, json.Unmarshal([]byte(rig.Start(t, parser).Exits(0)), &f))
	return f
}

func TestAFeedReaderReadsABlog(t *testing.T) {
	w, address := newWorld(t)
	home := "http://" + address + "/public/field%20notes/"
	rig.WantContains(t, w.Alice.Ums("new", "blog", "Field Notes", "--public"), "Page:        "+home+"\nFeed:        "+home+"feed.atom\n")
	w.Bob.Ums("accept", "field notes@a.example", "--as", "hers")
	rig.WantContains(t, w.Bob.Ums("info", "hers", "--json"), `"feed":"`+home+`feed.atom"`)
	if shown := w.Alice.Ums("new", "blog", "inside", "--org") + w.Bob.Ums("new", "blog", "webless", "--public"); strings.Contains(shown, "Feed:") {
		t.Errorf("a feed is promised in %q", shown)
	}

	photo := rig.RandomFile(t, "café.jpg", rig.Large)
	first := w.Alice.Send("field notes", "-s", "<script>1 & 2</script>\x1b[2J", "-m", "]]> <b>bold</b> \x01\xff 日本", "-a", photo, "--wait")
	w.Alice.Ums("rotate", "field notes")
	w.Alice.Ums("reply", first.ID, "-m", "More.", "-s", "Again", "--wait")
	curl(t, strings.TrimSpace(w.Alice.Ums("hook", "add", "field notes", "--label", "ci")), "-d", "Built.")

	f := parseFeed(t, home+"feed.atom")
	if f.Fault != "" || f.Version != "atom10" || f.Title != "Field Notes" || len(f.Entries) != 3 {
		t.Fatalf("the parser finds %+v", f)
	}
	hooked, answer, post := f.Entries[0], f.Entries[1], f.Entries[2]
	check.Equal(t, "the hook's post", hooked.Title, "Built.")
	rig.WantContains(t, hooked.Author, "unsigned, by webhook")
	check.Equal(t, "the thread", answer.Parent, post.ID)
	check.Equal(t, "the author", post.Author, "alice@a.example")
	rig.WantContains(t, post.Title, "<script>1 & 2</script>")
	rig.WantContains(t, post.Content, "]]&gt; &lt;b&gt;bold&lt;/b&gt; \uFFFD\uFFFD 日本")
	rig.WantContains(t, curl(t, post.Link), "&lt;script&gt;1 &amp; 2")
	check.Equal(t, "the photo", curl(t, rig.Only(t, post.Files)) == string(rig.ReadFile(t, photo)), true)
	w.A.WantClean()
}

func TestAHooksPostSurvivesAKillAndLeavesNoSecret(t *testing.T) {
	const subject, content, label = "subject-marzipan", "content-tamarind", "label-obsidian"
	w, address := newWorld(t)
	w.Alice.Ums("new", "fax", "faxes")
	url := strings.TrimSpace(w.Alice.Ums("hook", "add", "faxes", "--label", label))
	token := regexp.MustCompile(`^http://` + address + `/webhooks/([a-z2-7-]{29})$`).FindStringSubmatch(url)[1]
	page := rig.WriteFile(t, "page.tif", strings.Repeat(content, 400_000))
	send := []string{url, "-F", "subject=" + subject, "-F", "fax_id=7", "-F", "file=@" + page}

	confirmed := curl(t, send...)
	w.A.Kill()
	logs := w.A.Stderr.String()
	w.A.Serve("--web", address)
	check.Equal(t, "the answer to a retry", curl(t, send...), confirmed)
	rig.WantContains(t, curl(t, url, "-d", subject), "carry image")
	got := rig.Only(t, w.Alice.Ls("faxes"))
	check.Equal(t, "the answer", confirmed, `{"id":"`+got.ID+`"}`+"\n")
	check.Equal(t, "the post", got.From+" "+got.Subject, label+"@webhook.invalid "+subject)
	check.Equal(t, "verified", got.Verified, false)
	w.Alice.WantAttachment(got.ID, page)

	places := map[string][]byte{"the log": []byte(logs + w.A.Stderr.String())}
	rig.WantContains(t, string(places["the log"]), "a hook has posted")
	for _, dir := range []string{w.A.Dir, w.A.Tmp, w.Alice.Dir} {
		for path := range rig.FilesIn(dir) {
			places[path] = rig.ReadFile(t, path)
		}
	}
	for place, stored := range places {
		for _, secret := range []string{token, subject, content, label} {
			if rig.Leaks(stored, secret) {
				t.Errorf("%q is in %s", secret, place)
			}
		}
	}
	w.A.WantClean()
}

func TestHooksAreListedAndRemoved(t *testing.T) {
	w, _ := newWorld(t)
	refused := func(d *rig.Device, code int, reason string, args ...string) {
		t.Helper()
		p := d.Start(append([]string{"hook"}, args...)...)
		p.Exits(code)
		rig.WantContains(t, p.Stderr.String(), reason)
	}
	w.Bob.Ums("new", "room", "ops")
	refused(w.Bob, 1, "no web port", "add", "ops")
	w.Alice.Ums("new", "live", "call")
	refused(w.Alice, 1, "stores nothing", "add", "call")
	w.Alice.Ums("new", "room", "ops")
	first, second := strings.TrimSpace(w.Alice.Ums("hook", "add", "ops")), strings.TrimSpace(w.Alice.Ums("hook", "add", "ops"))
	rig.WantContains(t, w.Alice.Ums("hook", "ls", "ops", "--json"), `"label":"script2","from":"script2@webhook.invalid"`)
	refused(w.Alice, 2, "fits 2 hooks", "rm", "ops")
	refused(w.Alice, 1, "no hook", "rm", "ops", "other")

	w.Alice.Ums("hook", "rm", "ops", "script")
	rig.WantContains(t, curl(t, first, "-d", "One"), "no such hook")
	spare := w.Alice.AddPhone()
	thiefs := strings.TrimSpace(spare.Ums("hook", "add", "ops", "--label", "thief"))
	rig.WantContains(t, curl(t, second, "-d", "Two"), `"id"`)
	revoking := w.Alice.Feed(strings.NewReader(w.Alice.Phrase), "device", "revoke", "phone", "--rotate", "--yes")
	revoking.Fails(0, "Your webhooks are void")
	rig.WantContains(t, w.Alice.Ums("hook", "ls"), "void")
	refused(spare, 1, "revoked", "add", "ops")
	renewed := strings.TrimSpace(w.Alice.Ums("hook", "add", "ops", "--label", "script2"))
	for _, void := range []string{second, thiefs} {
		rig.WantContains(t, curl(t, void, "-d", "Late"), "no such hook")
	}
	check.Equal(t, "the post", rig.Only(t, w.Alice.Ls("ops")).Text, "Two")
	rig.WantContains(t, curl(t, renewed, "-d", "Three"), `"id"`)
	w.Alice.Ums("hook", "rm", "script2")
	w.Alice.Ums("hook", "rm", "thief")
	check.Equal(t, "what is left", w.Alice.Ums("hook", "ls"), "")
}
