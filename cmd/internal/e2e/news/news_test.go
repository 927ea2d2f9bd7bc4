// Package news has real newsreaders judge the NNTP gateway.
package news

import (
	"fmt"
	"io"
	"net"
	"net/mail"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestMain(m *testing.M) { rig.Main(m) }

// reader is someone's newsreaders, which have a home of their own.
type reader struct {
	t                          *testing.T
	home, port, user, password string
}

func newReader(t *testing.T, address, user, password string) reader {
	_, port, err := net.SplitHostPort(address)
	check.OK(t, err)
	r := reader{t, t.TempDir(), port, user, strings.TrimSpace(password)}
	r.write("sucknewsrc", "ums.ops 0\n")
	r.write(".newsrc", "ums.ops:\n")
	r.write(".newsauth", fmt.Sprintf("127.0.0.1 %s %s\n", r.password, user))
	r.write(".tin/tinrc", "mailer_format=true\n") // It would mail its log.
	return r
}

func (r reader) write(name, text string) {
	path := filepath.Join(r.home, name)
	check.OK(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	check.OK(r.t, os.WriteFile(path, []byte(text), 0o600))
}

func (r reader) start(program, debian, input string, args ...string) *rig.Process {
	command := exec.Command(rig.Need(r.t, program, debian), args...)
	command.Dir, command.Stdin = r.home, strings.NewReader(input)
	command.Env = []string{"HOME=" + r.home, "TERM=dumb", "LANG=C.UTF-8", "MAILER=true"}
	return rig.Start(r.t, command)
}

func (r reader) rpost(article string) *rig.Process {
	return r.start("rpost", "suck", article, "127.0.0.1", "-N", r.port, "-U", r.user, "-P", r.password, "-M")
}

// suck returns the articles that are new since it last ran. It takes no notice of HOME.
func (r reader) suck(more ...string) []*mail.Message {
	dir := r.t.TempDir()
	args := []string{"127.0.0.1", "-N", r.port, "-U", r.user, "-P", r.password, "-M", "-H", "-q", "-m", "-c", "-dm", dir, "-dd", r.home, "-dt", r.home}
	r.start("suck", "suck", "", append(args, more...)...).Exits(0)
	return r.saved(dir)
}

// tin saves those that it has not marked as read, and marks them.
func (r reader) tin() []*mail.Message {
	dir := r.t.TempDir()
	r.start("tin", "tin", "", "-r", "-A", "-g", "127.0.0.1", "-p", r.port, "-S", "-c", "-s", dir).Exits(0)
	return r.saved(filepath.Join(dir, "ums", "ops"))
}

func (r reader) saved(dir string) (all []*mail.Message) {
	files := check.Must(filepath.Glob(filepath.Join(dir, "*")))(r.t)
	for _, file := range files {
		text := string(rig.ReadFile(r.t, file))
		all = append(all, check.Must(mail.ReadMessage(strings.NewReader(text)))(r.t))
	}
	return all
}

func bodyOf(t *testing.T, m *mail.Message) string { return string(check.Must(io.ReadAll(m.Body))(t)) }

func TestSuckAndRpostFollowUpAtABridge(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	w.Bob.Ums("new", "group", "ops")
	w.Alice.Ums("accept", strings.TrimSpace(w.Bob.Ums("invite", "ops")))
	w.Bob.Feed(strings.NewReader(".the disk is full\n"), "send", "ops", "--lines", "--wait").Exits(0)
	at := rig.FreeAddress(t)
	alice := newReader(t, at, "alice", w.Alice.Ums("password", "add", "news"))
	w.Alice.Ums("sync")
	bridge := w.Alice.Start("bridge", "--nntp", at).Ready()

	line := rig.Only(t, alice.suck())
	check.Equal(t, "the line", line.Header.Get("From")+": "+bodyOf(t, line), "bob@b.example: .the disk is full\n")
	const text = ".\n..\nOn it.\n"
	answer := "Newsgroups: ums.ops\nSubject: Re: disk\nReferences: " + line.Header.Get("Message-ID") + "\n\n" + text
	alice.rpost("From: bob@b.example\n" + answer).Exits(1)
	alice.rpost("From: alice@a.example\n" + answer).Exits(0)

	bridge.Kill()
	w.Alice.Start("bridge", "--nntp", at).Ready()
	alice.rpost("From: alice@a.example\n" + answer).Exits(0)
	w.Alice.AwaitDelivery()
	posts := w.Bob.Ls("ops")
	check.Equal(t, "posts", len(posts), 2)
	check.Equal(t, "her answer", posts[1].From, "alice@a.example")
	w.Alice.Ums("sync")
	hers := rig.Only(t, alice.suck("-Z")) // by XOVER
	check.Equal(t, "its thread", hers.Header.Get("References"), line.Header.Get("Message-ID"))
	check.Equal(t, "its text", bodyOf(t, hers), text)
}

func TestTinReadsAHostedAccountAndKeepsItsPlace(t *testing.T) {
	t.Parallel()
	a, at := rig.NewServer(t, "a.example"), rig.FreeAddress(t)
	a.Serve("--nntp", at)
	bob := a.AddUser("bob")
	bob.Ums("new", "room", "ops", "--org")
	bob.Send("ops", "-s", "First", "-m", "text", "--wait")
	carol := newReader(t, at, "carol", a.Umsd("user", "add", "carol", "--hosted"))
	rig.Only(t, carol.tin()) // It finds the group listed, and asking for it joins it.
	carol.rpost("Newsgroups: ums.ops\nSubject: Joined\n\nHello.\n").Exits(0)
	rig.Await(t, "tin has hers", func() bool { return len(carol.tin()) == 1 })
	check.Equal(t, "what is left unread", len(carol.tin()), 0)

	a.Stop()
	a.Serve("--nntp", at)
	bob.Send("ops", "-s", "Second", "-m", "text", "--wait")
	var unread []*mail.Message
	rig.Await(t, "tin has news", func() bool { unread = carol.tin(); return len(unread) > 0 })
	check.Equal(t, "what is unread", rig.Only(t, unread).Header.Get("Xref"), "a.example ums.ops:3")
}
