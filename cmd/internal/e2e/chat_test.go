package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"example.org/ums/cmd/internal/e2e/rig"
)

// terminal is `ums chat` at 80 by 24, under a tmux server of its own.
type terminal struct {
	t   *testing.T
	dir string
	env []string
}

func startChat(t *testing.T, d *rig.Device, name string, env ...string) terminal {
	term := terminal{t, t.TempDir(), append(rig.Environment(t), append(env, "LANG=C.UTF-8", "SHELL=/bin/sh", "UMS_PROFILE="+d.Dir)...)}
	t.Cleanup(func() { _ = term.command("kill-server").Run() })
	term.tmux("new-session", "-d", "-x", "80", "-y", "24", "ums chat "+name+`; echo "ended with $?"; read line`)
	return term
}

func (term terminal) command(args ...string) *exec.Cmd {
	// A socket's path must be short, and so is relative.
	command := exec.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", "socket"}, args...)...)
	command.Dir, command.Env = term.dir, term.env
	return command
}

func (term terminal) tmux(args ...string) string {
	term.t.Helper()
	return rig.Start(term.t, term.command(args...)).Exits(0)
}

func (term terminal) keys(keys ...string) { term.tmux(append([]string{"send-keys"}, keys...)...) }

func (term terminal) shows(pattern string) {
	term.t.Helper()
	var screen string
	if !rig.Poll(100*time.Millisecond, func() bool {
		screen = strings.ReplaceAll(term.tmux("capture-pane", "-p"), "\u00a0", " ")
		return regexp.MustCompile(pattern).MatchString(screen)
	}) {
		term.t.Fatalf("the screen has no %s:\n%s", pattern, screen)
	}
}

func TestChatInARealTerminal(t *testing.T) {
	t.Parallel()
	rig.Need(t, "tmux", "tmux")
	w := rig.NewWorld(t)
	w.Alice.Ums("new", "room", "ops")
	w.Bob.Ums("accept", strings.TrimSpace(w.Alice.Ums("invite", "ops")))
	term := startChat(t, w.Alice, "ops", "NO_COLOR=1", `EDITOR=echo " and the editor" >>`)
	term.shows("Nothing has been said")

	w.Bob.Send("ops", "-m", "日本語 e\u0301 \x1b[2J\x1b]2;taken\a there")
	term.shows(`│bob@b.example\n.*│ ..:.. 日本語 e\x{301} ␛\[2J␛\]2;taken␇ there`)
	if styled := term.tmux("capture-pane", "-p", "-e"); regexp.MustCompile(`\x1b\[(\d+;)*[349][0-8][;m]`).MatchString(styled) {
		t.Errorf("there is colour despite NO_COLOR: %q", styled)
	}

	term.tmux("set-buffer", "one\ntwo")
	term.tmux("paste-buffer", "-p")
	term.shows("> one\n.*two")
	term.keys("C-o")
	term.shows("two and the editor")
	term.keys("Enter")
	term.shows("editor ✓ delivered")
	posts := w.Bob.Ls("ops")
	if got := strings.Fields(posts[len(posts)-1].Text); len(posts) != 2 || strings.Join(got, " ") != "one two and the editor" {
		t.Errorf("Bob has %+v", posts)
	}
	if left, _ := filepath.Glob(filepath.Join(w.Alice.Dir, "draft-*")); len(left) > 0 {
		t.Errorf("the editor's file is left: %s", left)
	}

	w.Alice.Send("ops", "-m", "from a command beside it")
	term.shows("beside it")
	term.tmux("resize-window", "-x", "30", "-y", "10")
	term.shows(`\n ..:.. from a command beside\n +it`)
	w.A.Stop()
	term.shows("OFFLINE")
	term.keys("C-c")
	term.shows("ended with 0")
}

func TestChatWithoutATerminalSaysWhatToUse(t *testing.T) {
	t.Parallel()
	p := rig.Start(t, exec.Command(rig.Program(t, "ums"), "--profile", t.TempDir(), "chat"))
	p.Fails(2, "`ums tail NAME`")
}
