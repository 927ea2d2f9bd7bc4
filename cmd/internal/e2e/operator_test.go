package e2e

import (
	"fmt"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.org/ums/keys"
	"example.org/ums/ta/discover/discovertest"
)

// publish starts a server that is known only through the stub's DNS, with its
// web listener behind the stub's HTTPS server.
func publish(t testing.TB, internet *discovertest.Internet, domain keys.Domain) *server {
	s, config := newServer(t, string(domain)), internet.Config()
	s.configure("enabled = false",
		fmt.Sprintf("resolver = %q", config.Resolver),
		fmt.Sprintf("https_port = %d", config.HTTPSPort),
		fmt.Sprintf("ca_file = %q", internet.CAFile()),
		`allow = ["127.0.0.1/32"]`)
	web := freeAddress(t)
	s.serve("--web", web)
	internet.Publish(domain, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: web}))
	return s
}

// newStrangers is newWorld without peer links.
func newStrangers(t testing.TB) world {
	internet := discovertest.Start(t)
	a, b := publish(t, internet, "a.example"), publish(t, internet, "b.example")
	return world{a, b, a.addUser("alice"), b.addUser("bob")}
}

func TestServersFindEachOtherThroughDNS(t *testing.T) {
	t.Parallel()
	w := newStrangers(t)
	a, alice, bob := w.a, w.alice, w.bob

	sent := alice.send(bob.address, "-m", "found you", "--wait")
	if m := only(t, bob.ls("requests")); m.ID != sent.ID || !m.Verified {
		t.Errorf("requests has %+v, want %s, verified", m, sent.ID)
	}
	bob.ums("reply", sent.ID, "-m", "so you did", "--wait")
	if m := only(t, alice.ls()); m.Text != "so you did" || !m.Verified {
		t.Errorf("the inbox has %+v", m)
	}
	wantContains(t, a.umsd("peer", "ls", "--json"), `"domain":"b.example","source":"dns"`)

	nowhere := alice.start("send", "carol@c.example", "-m", "anyone?")
	nowhere.exits(1)
	wantContains(t, nowhere.stderr.String(), "no ums server for c.example")
}

func TestServeWithInitMakesTheServerOnce(t *testing.T) {
	t.Parallel()
	s := &server{t: t, dir: t.TempDir()}
	flags := []string{"--init", "--domain", "a.example", "--listen", freeAddress(t), "--links-only"}
	s.serve(flags...)
	link := s.umsd("link")
	if phrase := s.stop(); len(strings.Fields(phrase)) != keys.PhraseWords {
		t.Errorf("the first start printed %q, want the phrase", phrase)
	}
	s.serve(flags...)
	if again, printed := s.umsd("link"), s.stop(); again != link || printed != "" {
		t.Errorf("the second start has the link %s for %s, and printed %q", again, link, printed)
	}
}

func TestCheckFindsAFlippedByte(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.alice.send(w.bob.address, "-m", "fragile", "-a", randomFile(t, "vase.bin", large), "--wait")
	w.b.stop()
	w.b.wantClean()

	flipped := 0
	for path, info := range filesIn(filepath.Join(w.b.dir, "bodies")) {
		if info.Size() > large {
			content := readFile(t, path)
			content[len(content)/2] ^= 1
			must(t, os.WriteFile(path, content, 0o600))
			flipped++
		}
	}
	if flipped != 1 {
		t.Fatalf("found %d large bodies, want one", flipped)
	}
	wantContains(t, w.b.start("check", "--json").exits(1), `"clean":false`)
	w.b.serve()
	running := w.b.start("check")
	running.exits(1)
	wantContains(t, running.stderr.String(), "the store has 1 fault")
}

func TestTheDemosInstructionsWork(t *testing.T) {
	t.Parallel()
	env := environment(t)
	withEnv := func(command *exec.Cmd) *process { command.Env = env; return start(t, command) }
	demo := withEnv(exec.Command(program(t, "umsd"), "demo")).ready()
	await(t, "the instructions are printed", func() bool { return strings.Contains(demo.stdout.String(), "ums ls") })
	story, instructions, _ := strings.Cut(demo.stdout.String(), "Join in")
	wantContains(t, story, "bob@b.example reads, from alice@a.example (verified)")
	wantContains(t, story, ": 0 hits.")

	_, commands, _ := strings.Cut(instructions, "\n\n")
	wantContains(t, withEnv(exec.Command("sh", "-ec", commands)).exits(0), "delivered to bob@b.example")
	_, profile, _ := strings.Cut(strings.Fields(commands)[1], "UMS_PROFILE=")
	you := &device{t: t, dir: profile}
	await(t, "Bob answers", func() bool { return strings.Contains(you.ums("ls"), "Re: Hello") })

	demo.stop()
	if left := filesIn(filepath.Dir(profile)); len(left) > 0 {
		t.Errorf("the demo left %d files behind", len(left))
	}
}

func TestAStoreThatWasCutShortIsNamed(t *testing.T) {
	t.Parallel()
	s := newServer(t, "a.example")
	if err := os.Truncate(filepath.Join(s.dir, "store.db"), int64(2*os.Getpagesize())); err != nil {
		t.Fatal(err)
	}
	check := s.start("check")
	check.exits(1)
	wantContains(t, check.stderr.String(), "store.db is cut short or damaged")
}
