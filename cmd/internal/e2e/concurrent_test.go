package e2e

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
)

func wantIDs(t *testing.T, where string, got []message, want []string) {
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
	w := newWorld(t)
	attachment := randomFile(t, "plan.bin", large)
	first := w.alice.send(w.bob.address, "-m", "before the tail", "-a", attachment, "--wait")
	tail := w.bob.start("tail", "--json").ready()

	var toBob, toAlice, keywords []string
	for round := range rounds {
		keywords = append(keywords, fmt.Sprint("x", round), fmt.Sprint("y", round))
		saved := t.TempDir()
		incoming := w.alice.feed(strings.NewReader("one\ntwo\nthree\n"), "send", w.bob.address, "--lines", "--json")
		var running []*process
		for _, command := range [][]string{
			{"send", w.alice.address, "-m", "small", "--json"},
			{"send", w.alice.address, "-m", "large", "-a", attachment, "--json"},
			{"reply", first.ID, "-m", "answer", "--wait", "--json"},
			{"read", first.ID, "--save", saved},
			{"flag", first.ID, keywords[2*round]},
			{"flag", first.ID, keywords[2*round+1]},
			{"new", "mailbox", fmt.Sprint("box", round)},
			{"ls"}, {"sync"}, {"outbox"},
		} {
			running = append(running, w.bob.start(command...))
		}
		for _, p := range running {
			p.exits(0)
		}
		for _, p := range running[:3] {
			toAlice = append(toAlice, only(t, decode[sending](t, p.stdout.String())).ID)
		}
		for _, sent := range decode[sending](t, incoming.exits(0)) {
			toBob = append(toBob, sent.ID)
		}
		wantSameFile(t, saved+"/plan.bin", attachment)
	}

	w.bob.awaitDelivery()
	wantIDs(t, "alice's inbox", w.alice.ls(), toAlice)
	await(t, "tail has shown them all", func() bool { return strings.Count(tail.stdout.String(), "\n") >= len(toBob) })
	wantIDs(t, "tail", decode[message](t, tail.stop()), toBob)

	phone := w.bob.addPhone()
	want := slices.Sorted(slices.Values(append(keywords, "answered", "seen")))
	if got := phone.ls()[0].Flags; !slices.Equal(got, want) {
		t.Errorf("the flags are %q, want %q", got, want)
	}
	if got := strings.Count(phone.ums("targets", "--json"), "\n"); got != rounds {
		t.Errorf("there are %d mailboxes, want %d", got, rounds)
	}
}

func TestTailOutlastsItsServer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	tail := w.bob.start("tail", "--json").ready()
	w.b.kill()
	w.b.serve()
	sent := w.alice.send(w.bob.address, "-m", "back again", "--wait")
	await(t, "tail shows it", func() bool { return tail.stdout.String() != "" })
	wantIDs(t, "tail", decode[message](t, tail.stop()), []string{sent.ID})
}

func TestLinesAreSentAsTheyComeUntilStopped(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	log, logger, err := os.Pipe()
	must(t, err)
	defer log.Close()
	defer logger.Close()
	sender := w.alice.feed(log, "send", w.bob.address, "--lines")
	_, err = io.WriteString(logger, "a whole line\nhalf a li")
	must(t, err)
	await(t, "the line is sent", func() bool { return sender.stdout.String() != "" })
	sender.stop()

	w.alice.awaitDelivery()
	if m := only(t, w.bob.ls()); m.Text != "a whole line" {
		t.Errorf("the inbox has %+v", m)
	}
}
