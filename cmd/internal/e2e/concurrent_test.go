package e2e

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func wantIDs(t *testing.T, where string, got []rig.Message, want []string) {
	t.Helper()
	var ids []string
	for _, m := range got {
		ids = append(ids, m.ID)
	}
	if slices.Sort(ids); !slices.Equal(ids, slices.Sorted(slices.Values(want))) {
		t.Errorf("%s has %q, want each of %q once", where, ids, want)
	}
}

func TestTenCommandsShareAProfileWithTail(t *testing.T) {
	t.Parallel()
	const rounds = 3
	w := rig.NewWorld(t)
	attachment := rig.RandomFile(t, "plan.bin", rig.Large)
	first := w.Alice.Send(w.Bob.Address, "-m", "before the tail", "-a", attachment, "--wait")
	tail := w.Bob.Start("tail", "--json").Ready()

	var toBob, toAlice, keywords []string
	for round := range rounds {
		keywords = append(keywords, fmt.Sprint("x", round), fmt.Sprint("y", round))
		saved := t.TempDir()
		incoming := w.Alice.Feed(strings.NewReader("one\ntwo\nthree\n"), "send", w.Bob.Address, "--lines", "--json")
		var running []*rig.Process
		for _, command := range [][]string{
			{"send", w.Alice.Address, "-m", "small", "--json"},
			{"send", w.Alice.Address, "-m", "large", "-a", attachment, "--json"},
			{"reply", first.ID, "-m", "answer", "--wait", "--json"},
			{"read", first.ID, "--save", saved},
			{"flag", first.ID, keywords[2*round]},
			{"flag", first.ID, keywords[2*round+1]},
			{"new", "mailbox", fmt.Sprint("box", round)},
			{"ls"}, {"sync"}, {"outbox"},
		} {
			running = append(running, w.Bob.Start(command...))
		}
		for _, p := range running {
			p.Exits(0)
		}
		for _, p := range running[:3] {
			toAlice = append(toAlice, rig.Only(t, rig.Decode[rig.Sending](t, p.Stdout.String())).ID)
		}
		for _, sent := range rig.Decode[rig.Sending](t, incoming.Exits(0)) {
			toBob = append(toBob, sent.ID)
		}
		rig.WantSameFile(t, saved+"/plan.bin", attachment)
	}

	w.Bob.AwaitDelivery()
	wantIDs(t, "alice's inbox", w.Alice.Ls(), toAlice)
	rig.Await(t, "tail has shown them all", func() bool { return strings.Count(tail.Stdout.String(), "\n") >= len(toBob) })
	wantIDs(t, "tail", rig.Decode[rig.Message](t, tail.Stop()), toBob)

	phone := w.Bob.AddPhone()
	want := slices.Sorted(slices.Values(append(keywords, "answered", "seen")))
	if got := phone.Ls()[0].Flags; !slices.Equal(got, want) {
		t.Errorf("the flags are %q, want %q", got, want)
	}
	if got := strings.Count(phone.Ums("targets", "--json"), "\n"); got != rounds {
		t.Errorf("there are %d mailboxes, want %d", got, rounds)
	}
}

func TestTailOutlastsItsServer(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	tail := w.Bob.Start("tail", "--json").Ready()
	w.B.Kill()
	w.B.Serve()
	sent := w.Alice.Send(w.Bob.Address, "-m", "back again", "--wait")
	rig.Await(t, "tail shows it", func() bool { return tail.Stdout.String() != "" })
	wantIDs(t, "tail", rig.Decode[rig.Message](t, tail.Stop()), []string{sent.ID})
}

func TestLinesAreSentAsTheyComeUntilStopped(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	log, logger, err := os.Pipe()
	check.OK(t, err)
	defer log.Close()
	defer logger.Close()
	sender := w.Alice.Feed(log, "send", w.Bob.Address, "--lines")
	_, err = io.WriteString(logger, "a whole line\nhalf a li")
	check.OK(t, err)
	rig.Await(t, "the line is sent", func() bool { return sender.Stdout.String() != "" })
	sender.Stop()

	w.Alice.AwaitDelivery()
	if m := rig.Only(t, w.Bob.Ls()); m.Text != "a whole line" {
		t.Errorf("the inbox has %+v", m)
	}
}
