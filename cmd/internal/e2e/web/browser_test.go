package web

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/gateways/web/browsertest"
	"example.org/ums/internal/check"
)

func logIn(t *testing.T, site, name, password string) *browsertest.Tab {
	tab := browsertest.Open(t, site)
	tab.Type("[name=name]", name+"\t"+password+"\r")
	tab.Sees("h1", "Everything")
	return tab
}

// TestTwoPeopleInTwoBrowsers has a hosted user of one server, and a user of the other with a bridge.
func TestTwoPeopleInTwoBrowsers(t *testing.T) {
	w, address := newWorld(t)
	carol := logIn(t, "http://"+address, "carol", w.A.Umsd("user", "add", "carol", "--hosted"))
	password := strings.TrimSpace(w.Bob.Ums("password", "add", "web"))
	bridge := w.Bob.Start("bridge", "--web", "127.0.0.1:0", "--json").Ready()
	rig.Await(t, "the address is printed", func() bool { return strings.HasSuffix(bridge.Stdout.String(), "\n") })
	bob := logIn(t, rig.Only(t, rig.Decode[struct{ URL string }](t, bridge.Stdout.String())).URL, "bob", password)

	const subject, text = "Seeds for March", "The marrowfat peas are in the list."
	file := rig.RandomFile(t, "list.bin", rig.Large)
	carol.Click("a", "Write")
	carol.Type("[name=to]", "bob@b.example,")
	carol.Type("[name=subject]", subject)
	carol.Type("[name=text]", text)
	carol.Attach("[name=upload]", file)
	carol.Sees("#files li", "list.bin")
	carol.Sees("#routes", "Sealed for bob@b.example")
	carol.Click("button", "Send")
	bob.Click(".mail-row a", subject)
	bob.Sees(".mail-body", text)
	bob.Sees(".marks", "Verified")
	bob.Sees(".marks", "Sealed")
	check.Equal(t, "the file's hash", browsertest.Eval[string](bob, `fetch(document.querySelector("a.file").href)
		.then((answer) => answer.arrayBuffer()).then((bytes) => crypto.subtle.digest("SHA-256", bytes))
		.then((sum) => [...new Uint8Array(sum)].map((b) => b.toString(16).padStart(2, "0")).join(""))`), fmt.Sprintf("%x", sha256.Sum256(rig.ReadFile(t, file))))

	w.Bob.Ums("new", "room", "garden")
	w.Bob.Ums("invite", "garden", "carol@a.example")
	carol.Go("/folder?name=inbox")
	carol.Click(".mail-row a", "garden")
	carol.Click("main a[href^='/join']", "")
	carol.Click("button", "Accept")
	carol.Click("#places a", "garden")
	bob.Click("#places a", "garden")
	carol.Type("#say textarea", "Is it dry enough to dig?\r")
	bob.Sees("#lines", "Is it dry enough to dig?")
	bob.Type("#say textarea", "By noon.\r")
	carol.Sees("#lines", "By noon.")
	carol.Sees("main", "2 online")

	bob.Type(".side-search input", "marrowfat\r")
	bob.Sees("main", "1 message found")
	bob.Sees(".mail-row", subject)

	var asked atomic.Int64
	spy := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { asked.Add(1) }))
	defer spy.Close()
	w.Bob.Feed(strings.NewReader(strings.ReplaceAll("From: bob@b.example\r\nSubject: A prize\r\nContent-Type: text/html\r\n\r\n"+
		`<p id="prize">You have won</p><script>top.harmed = true; fetch("SPY")</script><img src="SPY" onerror="top.harmed = true">`+
		`<meta http-equiv="refresh" content="0; url=SPY"><form action="/logout" method="post"><button autofocus>Claim</button></form>`, "SPY", strings.Replace(spy.URL, "127.0.0.1", "localhost", 1))),
		"send", "carol@a.example", "--raw", "--wait").Exits(0)
	carol.Go("/")
	carol.Click(".mail-row a", "A prize")
	carol.Await(`((inside) => inside.readyState === "complete" && inside.body.innerText.includes("You have won"))(document.querySelector("iframe").contentDocument)`)
	carol.Sees("a", "Show images")
	check.Equal(t, "harm", browsertest.Eval[bool](carol, `"harmed" in window || !!document.querySelector("iframe").contentDocument.querySelector("script, form, button")`), false)
	check.Equal(t, "requests to another site", asked.Load(), 0)

	// Both stop cleanly, though pages are kept current, and a session outlasts that.
	bridge.Stop()
	w.A.Stop()
	for _, secret := range []string{subject, text, "list.bin", "dry enough"} {
		check.Equal(t, "the log has "+secret, strings.Contains(w.A.Stderr.String(), secret), false)
		for _, dir := range []string{w.A.Dir, w.A.Tmp} {
			for path, info := range rig.FilesIn(dir) {
				if info.Mode().IsRegular() && rig.Leaks(rig.ReadFile(t, path), secret) {
					t.Errorf("%s has %q", path, secret)
				}
			}
		}
	}
	w.A.Serve("--web", address)
	carol.Go("http://" + address + "/talk?name=garden")
	carol.Sees("#lines", "By noon.")
}

func TestABridgeWithACertificateServesHTTPS(t *testing.T) {
	t.Parallel()
	s := rig.NewServer(t, "a.example")
	s.Serve()
	alice := s.AddUser("alice")
	password, pem := strings.TrimSpace(alice.Ums("password", "add", "web")), alice.Dir+"/self-signed.pem"
	alice.Start("bridge", "--imaps", "127.0.0.1:0").Ready().Stop() // It leaves a certificate.
	address := rig.FreeAddress(t)
	alice.Start("bridge", "--web", address, "--imap", "127.0.0.1:0", "--cert-file", pem, "--key-file", pem).Ready()

	tab := logIn(t, "https://"+address, "alice", password)
	check.Equal(t, "the protocol", browsertest.Eval[string](tab, `performance.getEntriesByType("navigation")[0].nextHopProtocol`), "h2")
	alice.Send(alice.Address, "-s", "A note to myself", "-m", "Water the leeks.")
	tab.Sees(".mail-row", "A note to myself")
}

func TestTheDemosLinksLogIn(t *testing.T) {
	t.Parallel()
	command := exec.Command(rig.Program(t, "umsd"), "demo", "--json")
	command.Env = rig.Environment(t)
	demo := rig.Start(t, command).Ready()
	rig.Await(t, "the links are printed", func() bool { return strings.HasSuffix(demo.Stdout.String(), "\n") })
	links := rig.Only(t, rig.Decode[struct{ Dir, Web, Operator string }](t, demo.Stdout.String()))

	tab := browsertest.Open(t, links.Web)
	for _, row := range []string{"Plans for the garden", "plot notes", "tool shed", "Alerts", "harvest supper", "The new bell"} {
		tab.Sees(".mail-row", row)
	}
	tab.Inspect("demo")
	tab.Click(".mail-row a", "Plans for the garden")
	tab.Await(`document.querySelector(".picture img").naturalWidth === 500`)
	tab.Inspect("demo-thread")
	tab.Go("/")
	tab.Click(".mail-row a", "The new bell")
	tab.Await(`document.querySelector("audio").duration === 2`)
	tab.Click("#places a", "garden")
	tab.Type("#say textarea", "Hello?\r")
	tab.Sees("#lines", "sealed all the way")
	tab.Inspect("demo-room")

	tab.Go(links.Operator)
	tab.Click("#places a", "Peers")
	tab.Sees("main", "b.example")
	demo.Stop()
	check.Is(t, "the demo's files", check.Err(os.Stat(links.Dir)), os.ErrNotExist)
}
