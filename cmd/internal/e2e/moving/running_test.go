package moving

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestCommandsThatAreRunningGoOnAtTheNewServer(t *testing.T) {
	w, c := newWorld(t)
	alice, bob := w.Alice, w.Bob
	phone, script := alice.AddPhone(), alice.Another("script")
	script.Ums("join", strings.TrimSpace(alice.Ums("device", "add", "--send-only")))
	type feed struct {
		*rig.Process
		input *os.File
	}
	subjects := []string{"hello"}
	var feeds []feed
	// One is on the device that moves the account, whose cache changes under it.
	for _, d := range []*rig.Device{script, alice} {
		output, input, err := os.Pipe()
		check.OK(t, err)
		defer output.Close()
		feeds = append(feeds, feed{d.Feed(output, "send", bob.Address, "-s", "alarm", "--lines"), input})
	}
	write := func(count int) {
		for _, f := range feeds {
			check.Must(fmt.Fprintln(f.input, "line", count))(t)
			rig.Await(t, "the line is sent", func() bool { return strings.Count(f.Stdout.String(), "\n") == count })
			subjects = append(subjects, "alarm")
		}
	}
	write(1)
	awaitSubjects(bob, "inbox", subjects)
	phone.Ums("sync")

	sub := phone.Start("sub", "x > 1", "--count", "1").Ready()
	offer := phone.Start("offer", "--catalog", rig.WriteFile(t, "lamps.csv", "name,price\nlamp,3\n")).Ready()

	w.B.Stop()
	waiting := phone.Start("send", bob.Address, "-s", "awaited", "-m", "Well?", "--wait")
	rig.Await(t, "it waits", func() bool { return strings.Contains(waiting.Stderr.String(), "still waiting") })
	alice.Ums("move", c.Umsd("user", "add", "ally"), "--yes")
	w.B.Serve()
	write(2)
	write(3)
	w.A.Umsd("queue", "retry")
	c.Umsd("queue", "retry")
	rig.WantContains(t, waiting.Exits(0), "delivered to "+bob.Address)
	for _, f := range feeds {
		check.OK(t, f.input.Close())
		f.Exits(0)
	}
	awaitSubjects(bob, "inbox", append(subjects, "awaited"))

	for _, p := range []*rig.Process{sub, offer} {
		rig.Await(t, "it starts afresh", func() bool { return strings.Count(p.Stderr.String(), "ready: ") == 2 })
	}
	alice.Ums("pub", "x=2")
	check.Equal(t, "the event", sub.Exits(0), "x=2\n")
	offer.Stop()
}

func TestTheBridgeStartsWhileItsServerIsSilentAndThenFollows(t *testing.T) {
	w, c := newWorld(t)
	phone := w.Alice.AddPhone()
	w.Alice.Ums("move", c.Umsd("user", "add", "ally"), "--yes")
	w.A.Signal(syscall.SIGSTOP)
	bridge := phone.Start("bridge", "--imap", "127.0.0.1:0").Ready()
	w.A.Signal(syscall.SIGCONT)
	rig.WantContains(t, bridge.Stderr.String(), "ready: alice@a.example")
	rig.Await(t, "it follows", func() bool { return strings.Contains(bridge.Stderr.String(), "ready: ally@c.example") })
	bridge.Stop()
}

func TestThePhraseMovesWithoutTheOldServer(t *testing.T) {
	w, c := newWorld(t)
	alice := w.Alice
	alice.Ums("sync")
	w.A.Stop()
	moved := alice.Feed(strings.NewReader(alice.Phrase), "move", c.Umsd("user", "add", "ally"), "--phrase", "--yes")
	check.Equal(t, "output", moved.Exits(0), "you are now ally@c.example\n")
	w.Bob.Send("ally@c.example", "-s", "welcome", "-m", "Hello.", "--wait")
	awaitSubjects(alice, "inbox", []string{"hello", "welcome"})
	c.WantClean()
}
