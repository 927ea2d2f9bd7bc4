package trail_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/router/trail"
	"example.org/ums/ta/wire"
)

var (
	now   = time.Unix(1_800_000_000, 0)
	alice = trail.Step{Seat: trail.Seat{Account: keys.Name(strings.Repeat("alice-", 10) + "long"), ID: wire.Session{1, 2, 3}}}
)

func TestTheLongestTrailLeadsBack(t *testing.T) {
	var secrets []keys.Secret
	var steps []trail.Step
	way := trail.Blank()
	for step := alice; len(steps) < wire.TrailSlots; step = (trail.Step{Peer: keys.NewSecret().Signer().Public()}) {
		secrets, steps = append(secrets, keys.NewSecret()), append(steps, step)
		way = trail.NewMarker(secrets[len(secrets)-1]).Push(way, step, now)
	}
	for i := len(steps) - 1; i >= 0; i-- {
		step, rest, err := trail.NewMarker(secrets[i]).Pop(way, now.Add(wire.TrailTerm))
		check.OK(t, err)
		check.Equal(t, "the step", step, steps[i])
		check.Equal(t, "it ends", step.Ends(), i == 0)
		way = rest
	}
}

func TestOnlyItsWriterReadsASlot(t *testing.T) {
	m := trail.NewMarker(keys.NewSecret())
	way := m.Push(trail.Blank(), alice, now)
	_, _, err := trail.NewMarker(keys.NewSecret()).Pop(way, now)
	check.Is(t, "another agent", err, wire.NotFound)
	_, _, err = m.Pop(way, now.Add(wire.TrailTerm+time.Second))
	check.Is(t, "too late", err, wire.Expired)
	for i := range wire.TrailSlotSize {
		changed := way
		changed[i] ^= 1
		_, _, err = m.Pop(changed, now)
		check.Is(t, "a changed slot", err, wire.NotFound)
	}
}

func TestTrailsHaveNothingInCommon(t *testing.T) {
	m := trail.NewMarker(keys.NewSecret())
	first, second := m.Push(trail.Blank(), alice, now), m.Push(trail.Blank(), alice, now)
	_, popped, err := m.Pop(first, now)
	check.OK(t, err)
	const run = 12
	for i := range len(first) - run {
		if bytes.Contains(second[:], first[i:i+run]) {
			t.Fatalf("two trails from one seat share the bytes at %d", i)
		}
	}
	check.Equal(t, "padding shows how far a trail has been followed", bytes.Contains(popped[:], make([]byte, run)), false)
}

func FuzzPop(f *testing.F) {
	m := trail.NewMarker(keys.Secret{1})
	way := m.Push(trail.Blank(), alice, now)
	f.Add(way[:wire.TrailSlotSize])
	f.Fuzz(func(t *testing.T, data []byte) {
		var way wire.Trail
		copy(way[:], data)
		if step, _, err := m.Pop(way, now); err == nil && step != alice {
			t.Fatalf("a step that nobody pushed: %v", step)
		}
	})
}
