//go:build unix

package chat

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

// ii is that client, whose windows are directories with the files in and out.
type ii struct {
	*rig.Process
	t   *testing.T
	dir string
}

func startII(t *testing.T, address, nick, password string) ii {
	host, port, _ := net.SplitHostPort(address)
	home := t.TempDir()
	command := exec.Command(rig.Need(t, "ii", "ii"), "-i", home, "-s", host, "-p", port, "-n", nick, "-k", "PASSWORD")
	command.Env = []string{"HOME=" + home, "PASSWORD=" + password}
	c := ii{rig.Start(t, command), t, filepath.Join(home, host)}
	c.shows("", "End of MOTD")
	return c
}

func (c ii) shows(window, text string) string {
	c.t.Helper()
	return awaitText(c.t, filepath.Join(c.dir, window, "out"), text)
}

// types writes a line. ii drops any that comes while it opens the pipe again, as it does
// when the last writer closes it, so this one stays.
func (c ii) types(window, line string) {
	c.t.Helper()
	var in *os.File
	rig.Await(c.t, "ii takes input", func() bool {
		in, _ = os.OpenFile(filepath.Join(c.dir, window, "in"), os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return in != nil
	})
	c.t.Cleanup(func() { in.Close() })
	check.Must(in.WriteString(line + "\n"))(c.t)
}

func TestIIOnAHostedAccountAndOnABridge(t *testing.T) {
	o := newOffice(t, "alice")
	bridge := rig.FreeAddress(t)
	password := strings.TrimSpace(o.carol.Ums("password", "add", "irc"))
	rig.WantContains(t, o.carol.Start("bridge", "--irc", bridge).Ready().Stderr.String(), "irc on "+bridge)
	alice, carol := startII(t, o.irc, "alice", o.passwords["alice"]), startII(t, bridge, "carol", password)

	alice.types("", "/j #ops")
	alice.shows("#ops", "has joined")
	alice.types("#ops", "the disk is full")
	carol.shows("#ops", "<alice> the disk is full")
	awaitPost(o.carol, "ops", "alice@a.example", "the disk is full")
	carol.types("#ops", "/t Disks")
	alice.shows("#ops", `changed topic to "Disks"`)
	carol.types("", "/j alice lunch?")
	alice.shows("carol", "<carol> lunch?")

	alice.types("", "/q")
	<-alice.Exited
	o.carol.Send("ops", "-m", "first\nsecond", "--wait")
	alice = startII(t, o.irc, "alice", o.passwords["alice"])
	replay := alice.shows("#ops", "Z] second")
	rig.WantContains(t, replay, "Z] first")
	check.Equal(t, "lines that came twice", strings.Count(replay, "the disk is full"), 0)
}

func TestWeechatBySASLOverTLS(t *testing.T) {
	o := newOffice(t, "alice")
	o.carol.Send("ops", "-s", "Disk", "-m", "It is full.", "--wait")
	home := t.TempDir()
	// Version 4 calls its options tls, and earlier ones ssl. Each passes over the other's.
	command := exec.Command(rig.Need(t, "weechat-headless", "weechat-headless"), "--dir", home, "--run-command", strings.Join([]string{
		"/set logger.file.flush_delay 0",
		fmt.Sprintf("/server add ums %s -nicks=anything -sasl_mechanism=plain -sasl_username=alice@a.example -sasl_password=%s -autojoin=#ops",
			strings.Replace(o.ircs, ":", "/", 1), o.passwords["alice"]),
		"/set irc.server.ums.ssl on", "/set irc.server.ums.ssl_verify off", "/set irc.server.ums.tls on", "/set irc.server.ums.tls_verify off",
		`/set irc.server.ums.command "/msg carol hello from weechat"`,
		"/connect ums",
	}, ";"))
	command.Env = []string{"HOME=" + home, "LANG=C.UTF-8"}
	rig.Start(t, command)

	room := filepath.Join(home, "logs", "irc.ums.#ops.weechatlog")
	awaitText(t, room, "carol\t[Disk] It is full.")
	awaitPost(o.carol, "inbox", "alice@a.example", "hello from weechat")
	o.carol.Send("ops", "-m", "* carol waves", "--wait")
	awaitText(t, room, "*\tcarol waves")
}
