package e2e

import (
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/discover/discovertest"
)

// publish starts a server that is known only through the stub's DNS, with its
// web listener behind the stub's HTTPS server.
func publish(t testing.TB, internet *discovertest.Internet, domain keys.Domain) *rig.Server {
	s := rig.NewServer(t, string(domain))
	s.UseStub(internet)
	web := rig.FreeAddress(t)
	s.Serve("--web", web)
	internet.Publish(domain, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: web}))
	return s
}

// newStrangers is newWorld without peer links.
func newStrangers(t testing.TB) rig.World {
	internet := discovertest.Start(t)
	a, b := publish(t, internet, "a.example"), publish(t, internet, "b.example")
	return rig.World{A: a, B: b, Alice: a.AddUser("alice"), Bob: b.AddUser("bob")}
}

func TestServersFindEachOtherThroughDNS(t *testing.T) {
	t.Parallel()
	w := newStrangers(t)
	a, alice, bob := w.A, w.Alice, w.Bob

	sent := alice.Send(bob.Address, "-m", "found you", "--wait")
	if m := rig.Only(t, bob.Ls("requests")); m.ID != sent.ID || !m.Verified {
		t.Errorf("requests has %+v, want %s, verified", m, sent.ID)
	}
	bob.Ums("reply", sent.ID, "-m", "so you did", "--wait")
	if m := rig.Only(t, alice.Ls()); m.Text != "so you did" || !m.Verified {
		t.Errorf("the inbox has %+v", m)
	}
	rig.WantContains(t, a.Umsd("peer", "ls", "--json"), `"domain":"b.example","source":"dns"`)

	nowhere := alice.Start("send", "carol@c.example", "-m", "anyone?")
	nowhere.Fails(1, "no ums server for c.example")
}

func TestServeWithInitMakesTheServerOnce(t *testing.T) {
	t.Parallel()
	s := &rig.Server{T: t, Dir: t.TempDir()}
	flags := []string{"--init", "--domain", "a.example", "--listen", rig.FreeAddress(t), "--links-only"}
	s.Serve(flags...)
	link := s.Umsd("link")
	if phrase := s.Stop(); len(strings.Fields(phrase)) != keys.PhraseWords {
		t.Errorf("the first start printed %q, want the phrase", phrase)
	}
	s.Serve(flags...)
	if again, printed := s.Umsd("link"), s.Stop(); again != link || printed != "" {
		t.Errorf("the second start has the link %s for %s, and printed %q", again, link, printed)
	}
}

func TestCheckFindsAFlippedByte(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	w.Alice.Send(w.Bob.Address, "-m", "fragile", "-a", rig.RandomFile(t, "vase.bin", rig.Large), "--wait")
	w.B.Stop()
	w.B.WantClean()

	flipped := 0
	for path, info := range rig.FilesIn(filepath.Join(w.B.Dir, "bodies")) {
		if info.Size() > rig.Large {
			content := rig.ReadFile(t, path)
			content[len(content)/2] ^= 1
			check.OK(t, os.WriteFile(path, content, 0o600))
			flipped++
		}
	}
	if flipped != 1 {
		t.Fatalf("found %d large bodies, want one", flipped)
	}
	rig.WantContains(t, w.B.Start("check", "--json").Exits(1), `"clean":false`)
	w.B.Serve()
	running := w.B.Start("check")
	running.Fails(1, "the store has 1 fault")
}

func TestTheDemosInstructionsWork(t *testing.T) {
	t.Parallel()
	env := rig.Environment(t)
	withEnv := func(command *exec.Cmd) *rig.Process { command.Env = env; return rig.Start(t, command) }
	demo := withEnv(exec.Command(rig.Program(t, "umsd"), "demo")).Ready()
	rig.Await(t, "the instructions are printed", func() bool { return strings.Contains(demo.Stdout.String(), "ums ls") })
	story, instructions, _ := strings.Cut(demo.Stdout.String(), "Join in")
	rig.WantContains(t, story, "bob@b.example reads, from alice@a.example (verified)")
	rig.WantContains(t, story, ": 0 hits.")

	_, commands, _ := strings.Cut(instructions, "\n\n")
	rig.WantContains(t, withEnv(exec.Command("sh", "-ec", commands)).Exits(0), "delivered to bob@b.example")
	_, profile, _ := strings.Cut(strings.Fields(commands)[1], "UMS_PROFILE=")
	you := &rig.Device{T: t, Dir: profile}
	rig.Await(t, "Bob answers", func() bool { return strings.Contains(you.Ums("ls"), "Re: Hello") })

	demo.Stop()
	if left := rig.FilesIn(filepath.Dir(profile)); len(left) > 0 {
		t.Errorf("the demo left %d files behind", len(left))
	}
}

func TestAStoreThatWasCutShortIsNamed(t *testing.T) {
	t.Parallel()
	s := rig.NewServer(t, "a.example")
	if err := os.Truncate(filepath.Join(s.Dir, "store.db"), int64(2*os.Getpagesize())); err != nil {
		t.Fatal(err)
	}
	check := s.Start("check")
	check.Fails(1, "store.db is cut short or damaged")
}
