package fetch

import (
	"bytes"
	"context"
	"crypto/sha256"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/replication/choice"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/quest"
)

const pieceCount = 30

var content = func() []byte {
	data := make([]byte, pieceCount*quest.MaxPiece-7)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}()

// holder is a source that takes a while, and may then spoil a piece or fail.
type holder struct {
	delay time.Duration
	fault func(quest.Piece, []byte) ([]byte, error)
	// killedAt is the piece from which it is silent, unless it is zero.
	killedAt int64
	asked    atomic.Int64
}

func (h *holder) ask(ctx context.Context, p quest.Piece) ([]byte, error) {
	h.asked.Add(1)
	delay := h.delay + time.Millisecond
	if h.killedAt > 0 && p.Offset >= h.killedAt*quest.MaxPiece {
		delay = time.Hour
	}
	select {
	case <-time.After(delay):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	data := bytes.Clone(content[p.Offset:][:p.Length])
	if h.fault != nil {
		return h.fault(p, data)
	}
	return data, nil
}

func lie(_ quest.Piece, data []byte) ([]byte, error)   { data[0]++; return data, nil }
func short(_ quest.Piece, data []byte) ([]byte, error) { return data[1:], nil }

func failFrom(piece int64, kind wire.Kind) func(quest.Piece, []byte) ([]byte, error) {
	return func(p quest.Piece, data []byte) ([]byte, error) {
		if p.Offset >= piece*quest.MaxPiece {
			return nil, kind.Errorf("no")
		}
		return data, nil
	}
}

var offered = quest.File{Name: "../../.plan.pdf", Size: int64(len(content)), SHA256: sha256.Sum256(content)}

func get(t *testing.T, dir string, model choice.Model, holders ...*holder) error {
	return getWith(t, Options{Dir: dir, Model: model}, holders...)
}

// getWith runs a job on a clock of its own, and checks what it saves.
func getWith(t *testing.T, options Options, holders ...*holder) (err error) {
	synctest.Test(t, func(t *testing.T) {
		var done int64
		job := Job{File: offered, Options: options, Progress: func(n int64) { done = n }}
		for _, h := range holders {
			job.Sources = append(job.Sources, h.ask)
		}
		var path string
		began := time.Now()
		if path, err = File(t.Context(), job); err == nil {
			check.Equal(t, "it waited out a silent source", time.Since(began) >= time.Hour, false)
			check.Equal(t, "the content is right", bytes.Equal(check.Must(os.ReadFile(path))(t), content), true)
			check.Equal(t, "there was progress", done > 0, true)
		}
	})
	return err
}

func names(t *testing.T, dir string) (all []string) {
	for _, entry := range check.Must(os.ReadDir(dir))(t) {
		all = append(all, entry.Name())
	}
	return all
}

var models = []choice.Model{choice.ReadyTime, choice.Priced, choice.Priority, choice.Random}

func TestNameIsSafeAndNew(t *testing.T) {
	dir := t.TempDir()
	check.OK(t, os.WriteFile(filepath.Join(dir, "plan.pdf"), []byte("mine"), 0o600))
	check.OK(t, get(t, dir, choice.ReadyTime, &holder{}))
	check.Same(t, "files", names(t, dir), []string{"plan (2).pdf", "plan.pdf"})
	check.Equal(t, "the user's file", string(check.Must(os.ReadFile(filepath.Join(dir, "plan.pdf")))(t)), "mine")
}

func TestOneHonestSourceIsEnough(t *testing.T) {
	for _, model := range models {
		check.Is(t, model.String(), get(t, t.TempDir(), model,
			&holder{fault: lie}, &holder{fault: short}, &holder{fault: failFrom(3, wire.NotFound)},
			&holder{fault: failFrom(3, wire.Unavailable)}, &holder{delay: time.Second}), nil)
	}
}

func TestWrongContentIsNotSaved(t *testing.T) {
	dir := t.TempDir()
	check.Is(t, "two liars", get(t, dir, choice.Random, &holder{fault: lie}, &holder{fault: lie}), ErrCorrupt)
	check.Is(t, "gone", get(t, dir, choice.Random, &holder{fault: failFrom(0, wire.NotFound)}), errGone)
	check.Equal(t, "files", len(names(t, dir)), 0)
}

func TestModelsChoose(t *testing.T) {
	// Each is the least and the most pieces that the slow source, which is the one named, is asked for.
	for options, want := range map[Options][2]int64{
		{Model: choice.Priority}:                        {pieceCount, pieceCount},
		{Model: choice.ReadyTime}:                       {0, inFlight},
		{Model: choice.Priced, Preset: choice.Quickest}: {0, inFlight},
	} {
		slow, quick := &holder{delay: time.Second}, &holder{}
		options.Dir = t.TempDir()
		check.OK(t, getWith(t, options, slow, quick))
		if n := slow.asked.Load(); n < want[0] || n > want[1] || n+quick.asked.Load() != pieceCount {
			t.Errorf("by %v, the slow source was asked for %d pieces and the quick one for %d", options, n, quick.asked.Load())
		}
	}
}

func TestEqualSourcesShareTheLoad(t *testing.T) {
	first, second := &holder{delay: time.Second}, &holder{delay: time.Second}
	check.OK(t, get(t, t.TempDir(), choice.ReadyTime, first, second))
	check.Equal(t, "both were asked", min(first.asked.Load(), second.asked.Load()) >= inFlight/2, true)
}

func TestASilentSourceIsOvertakenAndPassedOver(t *testing.T) {
	for _, model := range models {
		killed := &holder{killedAt: 2}
		check.Is(t, model.String(), get(t, t.TempDir(), model, killed, &holder{delay: 10 * time.Millisecond}), nil)
		if n := killed.asked.Load(); n > 2+inFlight {
			t.Errorf("by %v, the silent source was asked for %d pieces", model, n)
		}
	}
}

func TestASlowLineIsNotChokedWithRepeats(t *testing.T) {
	named, other := &holder{delay: 20 * time.Second}, &holder{delay: 20 * time.Second}
	check.OK(t, get(t, t.TempDir(), choice.Priority, named, other))
	check.Equal(t, "repeats, all before a piece was measured", other.asked.Load(), inFlight)
}

func TestResumes(t *testing.T) {
	dir, second := t.TempDir(), &holder{}
	check.Is(t, "the first try", get(t, dir, choice.ReadyTime, &holder{fault: failFrom(20, wire.Unavailable)}), wire.Unavailable)
	check.OK(t, get(t, dir, choice.ReadyTime, second))
	check.Equal(t, "pieces asked for", second.asked.Load(), pieceCount-20)
	check.Same(t, "files", names(t, dir), []string{"plan.pdf"})
}

func TestMendsWhatALiarLeft(t *testing.T) {
	dir := t.TempDir()
	check.Is(t, "the first try", get(t, dir, choice.ReadyTime, &holder{fault: func(p quest.Piece, data []byte) ([]byte, error) {
		data[0]++
		return failFrom(20, wire.Unavailable)(p, data)
	}}), wire.Unavailable)
	check.OK(t, get(t, dir, choice.ReadyTime, &holder{}))
}

func TestOneAtATime(t *testing.T) {
	dir := t.TempDir()
	first := check.Must(openPart(dir, offered))(t)
	defer first.close()
	if get(t, dir, choice.ReadyTime, &holder{}) == nil {
		t.Error("two downloads shared one part")
	}
}

func TestSizeIsBounded(t *testing.T) {
	for _, size := range []int64{-1, quest.MaxFile + 1} {
		check.Is(t, "a claimed size", check.Err(File(t.Context(), Job{File: quest.File{Size: size}})), wire.TooLarge)
	}
}
