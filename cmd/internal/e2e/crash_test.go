package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

var seedFlag = flag.Uint64("seed", 0, "the seed that chooses when to kill (default: a new one)")

func seeded(t *testing.T) *rand.Rand {
	seed := cmp.Or(*seedFlag, rand.Uint64())
	t.Logf("-seed %d", seed)
	return rand.New(rand.NewPCG(seed, 0))
}

// awaitWrites returns once the files in a directory have been seen to change a
// number of times, or none of the processes that could cause that is left.
func awaitWrites(t *testing.T, dir string, writes int, causes ...*process) {
	t.Helper()
	same := func(a, b fs.FileInfo) bool { return a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) }
	before := filesIn(dir)
	if !poll(time.Millisecond, func() bool {
		if now := filesIn(dir); !maps.EqualFunc(before, now, same) {
			before, writes = now, writes-1
		}
		return writes <= 0 || !slices.ContainsFunc(causes, (*process).running)
	}) {
		t.Fatalf("nothing is written in %s, and the senders hang", dir)
	}
}

// flow is the mail from one user to another, and what the sender was told of it.
type flow struct {
	from, to   *device
	attachment string
	sends      []*process
}

const burst = 20

// sendSmall starts a burst of messages, each with a text of its own.
func (f *flow) sendSmall() *process {
	var lines strings.Builder
	for i := range burst {
		fmt.Fprintf(&lines, "small %d.%d\n", len(f.sends), i)
	}
	return f.begin(lines.String(), "--lines")
}

func (f *flow) sendLarge() *process {
	return f.begin(fmt.Sprintf("large %d", len(f.sends)), "-a", f.attachment)
}

func (f *flow) begin(text string, flags ...string) *process {
	p := f.from.feed(strings.NewReader(text), append([]string{"send", f.to.address, "--json"}, flags...)...)
	f.sends = append(f.sends, p)
	return p
}

// wantExactlyOnce requires every confirmed message to arrive, nothing to arrive
// twice, and whatever arrives to be whole. It returns how many were confirmed.
func (f *flow) wantExactlyOnce(t *testing.T) (confirmed int) {
	t.Helper()
	f.from.awaitDelivery()
	ids, texts := map[string]bool{}, map[string]bool{}
	for _, m := range f.to.ls("--all") {
		if texts[m.Text] || !m.Verified || m.From != f.from.address {
			t.Errorf("%+v is a repeat, or not verified as from %s", m, f.from.address)
		}
		ids[m.ID], texts[m.Text] = true, true
		if strings.HasPrefix(m.Text, "large") {
			f.to.wantAttachment(m.ID, f.attachment)
		}
	}
	statuses := map[string]int{}
	for _, p := range f.sends {
		for _, sent := range decode[sending](t, p.stdout.String()) {
			statuses[sent.Status]++
			if confirmed++; !ids[sent.ID] {
				t.Errorf("%s was confirmed as %s, and never reached %s", sent.ID, sent.Status, f.to.address)
			}
		}
	}
	t.Logf("%d messages reached %s; their sender had been told %v", len(ids), f.to.address, statuses)
	return confirmed
}

func TestKillingServersLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	const rounds = 12
	random, w := seeded(t), newWorld(t)
	w.acquaint()
	attachment := randomFile(t, "load.bin", large)
	flows := []*flow{{from: w.alice, to: w.bob, attachment: attachment}, {from: w.bob, to: w.alice, attachment: attachment}}
	for range rounds {
		var load []*process
		for _, f := range flows {
			load = append(load, f.sendSmall(), f.sendLarge())
		}
		victims := [][]*server{{w.a}, {w.b}, {w.a, w.b}, {w.b, w.a}}[random.IntN(4)]
		for _, victim := range victims {
			awaitWrites(t, victim.dir, 1+random.IntN(12), load...)
			victim.kill()
		}
		for _, victim := range victims {
			victim.serve()
		}
		for _, p := range load {
			p.exits(0) // With its server gone, a sender has its outbox.
		}
	}
	for _, f := range flows {
		if got, want := f.wantExactlyOnce(t), rounds*(burst+1); got != want {
			t.Errorf("%d messages were confirmed, want %d", got, want)
		}
	}
	for _, s := range []*server{w.a, w.b} {
		s.awaitEmptyQueue()
		s.wantClean()
	}
}

func TestKillingTheSenderLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	const rounds = 16
	random, w := seeded(t), newWorld(t)
	f := &flow{from: w.alice, to: w.bob, attachment: randomFile(t, "load.bin", 2*large)}
	for range rounds {
		victim := []func() *process{f.sendSmall, f.sendLarge}[random.IntN(2)]()
		// Its profile is written as it seals, and its server's store as it uploads.
		awaitWrites(t, []string{w.alice.dir, w.a.dir}[random.IntN(2)], 1+random.IntN(6), victim)
		victim.kill()
	}
	f.sendLarge().exits(0)
	if f.wantExactlyOnce(t) == 0 {
		t.Error("no message was confirmed")
	}
	if kept, arrived := len(w.alice.ls("sent")), len(w.bob.ls()); kept != arrived {
		t.Errorf("the sender has copies of %d messages, and %d arrived", kept, arrived)
	}
	w.a.wantClean()
	w.b.wantClean()
}
