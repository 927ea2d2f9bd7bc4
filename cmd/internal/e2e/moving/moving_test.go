package moving

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestMain(m *testing.M) { rig.Main(m) }

// newWorld has a third server, which is linked to both.
func newWorld(t *testing.T) (rig.World, *rig.Server) {
	t.Parallel()
	w, c := rig.NewWorld(t), rig.NewServer(t, "c.example")
	c.Befriend(w.A)
	c.Befriend(w.B)
	c.Serve()
	w.Acquaint()
	return w, c
}

func awaitSubjects(d *rig.Device, folder string, want []string) {
	d.T.Helper()
	var got []string
	rig.Await(d.T, folder+" has everything", func() bool {
		got = nil
		for _, m := range d.Ls(folder) {
			got = append(got, m.Subject)
		}
		return len(got) >= len(want)
	})
	check.Same(d.T, folder, slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

func TestAMoveOutlastsKillsWithMailArrivingThroughout(t *testing.T) {
	w, c := newWorld(t)
	alice, bob := w.Alice, w.Bob
	alice.Ums("new", "room", "den")
	bob.Ums("accept", strings.TrimSpace(alice.Ums("invite", "den")))
	file := rig.RandomFile(t, "plan.bin", 4<<20)
	large := bob.Send(alice.Address, "-s", "large", "-m", "Here.", "-a", file, "--wait")
	var subjects []string
	write := func() {
		subject := fmt.Sprint("number ", len(subjects))
		subjects = append(subjects, subject)
		bob.Send("alice@a.example", "-s", subject, "-m", "mail")
		bob.Send("den", "-s", subject, "-m", "post")
	}
	link := c.Umsd("user", "add", "ally")
	// Each victim dies as soon as a server shows that the move has come that far.
	crash := func(watched *rig.Server, shows string, victims ...*rig.Server) {
		move := alice.Start("move", link, "--yes")
		write()
		rig.Await(t, watched.Domain+" shows "+shows, func() bool { return strings.Contains(watched.Umsd("user", "ls"), shows) || !move.Running() })
		for _, victim := range victims {
			victim.Kill()
		}
		move.Kill()
		write()
		for _, victim := range victims {
			victim.Serve()
		}
	}
	crash(c, "moving here", c)
	crash(c, "moving here", w.A)
	crash(w.A, "moved to", w.A, c)
	move := alice.Start("move", link, "--yes")
	for i := 0; i < 10 && move.Running(); i++ {
		write()
	}
	check.Equal(t, "output", move.Exits(0), "you are now ally@c.example\n")
	w.A.Kill()
	c.Kill()
	write()
	w.A.Serve()
	c.Serve()
	w.B.Umsd("queue", "retry")
	bob.AwaitDelivery()

	w.A.WantClean()
	w.A.Stop()
	write()
	fresh := alice.Another("recovered")
	fresh.Feed(strings.NewReader(alice.Phrase), "recover", c.Umsd("link"), "--user", "ally").Exits(0)
	for _, d := range []*rig.Device{alice, fresh} {
		awaitSubjects(d, "inbox", append([]string{"hello", "large"}, subjects...))
		awaitSubjects(d, "den", subjects)
	}
	awaitSubjects(bob, "den", subjects)
	fresh.WantAttachment(large.ID, file)
	c.WantClean()
}

func TestDevicesFollowAndTheNameStaysTheirs(t *testing.T) {
	w, c := newWorld(t)
	alice, bob := w.Alice, w.Bob
	phone, script := alice.AddPhone(), alice.Another("script")
	script.Ums("join", strings.TrimSpace(alice.Ums("device", "add", "--send-only")))
	alice.Ums("new", "blog", "notes", "--public")
	tail := phone.Start("tail").Ready()
	fails := func(p *rig.Process, code int, words string) {
		t.Helper()
		p.Exits(code)
		rig.WantContains(t, p.Stderr.String(), words)
	}

	link := c.Umsd("user", "add", "ally", "--quota", "8KiB")
	fails(alice.Start("move", link, "--yes"), 1, "umsd user quota ally")
	c.Umsd("user", "quota", "ally", "1GiB")
	unasked := alice.Start("move", link)
	fails(unasked, 2, "--yes")
	rig.WantContains(t, unasked.Stderr.String(), `lose those at a.example: "notes"`)
	fails(script.Start("move", link, "--yes"), 1, "may only send")
	rig.WantContains(t, c.Umsd("user", "ls"), "not joined")
	rig.WantContains(t, alice.Ums("move", link, "--yes", "--json"), `"address":"ally@c.example"`)
	rig.WantContains(t, w.A.Umsd("user", "ls"), "moved to ally@c.example")

	script.Send(bob.Address, "-s", "from the script", "-m", "Done.", "--wait")
	rig.WantContains(t, script.Ums("account"), "ally@c.example")
	rig.Await(t, "the phone follows", func() bool { return strings.Contains(tail.Stderr.String(), "messages to ally@c.example") })
	bob.Send("alice@a.example", "-s", "are you there", "-m", "Well?", "--wait")
	rig.Await(t, "the phone hears", func() bool { return strings.Contains(tail.Stdout.String(), "are you there") })
	tail.Stop()

	fails(w.A.Start("user", "add", "alice"), 1, "--returning")
	fails(w.A.Start("user", "add", "alice", "--hosted"), 1, "has moved")
	check.Equal(t, "output", phone.Ums("move", w.A.Umsd("user", "add", "alice", "--returning"), "--yes"), "you are now alice@a.example\n")
	awaitSubjects(alice, "inbox", []string{"hello", "are you there"})
	rig.WantContains(t, c.Umsd("user", "ls"), "moved to alice@a.example")
	w.A.WantClean()
	c.WantClean()
}
