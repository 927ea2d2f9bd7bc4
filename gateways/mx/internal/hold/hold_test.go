package hold_test

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.org/ums/gateways/mx/internal/hold"
)

func fill(m *hold.Message, r io.Reader) error { return m.Fill(r, make([]byte, 1000)) }

func zeros(n int) io.Reader { return bytes.NewReader(make([]byte, n)) }

func TestAMessageReadsBackAsItCame(t *testing.T) {
	m, text := hold.NewBudget(1<<20).Begin(func() {}), strings.Repeat("0123456", 30_000)
	if err := fill(m, strings.NewReader(text)); err != nil || string(m.Bytes()) != text {
		t.Fatalf("holds %d bytes: %v", len(m.Bytes()), err)
	}
	if err := fill(m, strings.NewReader(text)); err != nil {
		t.Fatal(err)
	}
	r := m.Open()
	m.Release()
	if got, _ := io.ReadAll(r); string(got) != text+text {
		t.Errorf("read %d bytes", len(got))
	}
}

func TestTheOldestGivesWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := hold.NewBudget(10_000)
		stall := func(size int) (finish func() error) {
			r, w := io.Pipe()
			done := make(chan error)
			go func() { done <- fill(budget.Begin(func() {}), io.MultiReader(zeros(size), r)) }()
			synctest.Wait()
			return func() error { w.Close(); return <-done }
		}
		slow := stall(6000)
		time.Sleep(time.Minute)
		steady := stall(4000)
		time.Sleep(time.Second)
		if err := fill(budget.Begin(func() {}), zeros(5000)); err != nil {
			t.Errorf("the newcomer: %v", err)
		}
		if err := slow(); !errors.Is(err, hold.ErrFull) {
			t.Errorf("the oldest: %v", err)
		}
		if err := steady(); err != nil {
			t.Errorf("the other: %v", err)
		}
	})
}

func TestALargeMessageThatStallsKeepsNoSmallOneOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := hold.NewBudget(1 << 20)
		r, w := io.Pipe()
		defer w.Close()
		go func() { _ = fill(budget.Begin(func() {}), io.MultiReader(zeros(1<<20), r)) }()
		time.Sleep(time.Minute)
		small := budget.Begin(func() {})
		time.Sleep(100 * time.Millisecond)
		if err := fill(small, zeros(1000)); err != nil {
			t.Error(err)
		}
	})
}

func TestAMessageThatHasArrivedKeepsItsPlace(t *testing.T) {
	budget := hold.NewBudget(10_000)
	first := budget.Begin(func() {})
	if err := fill(first, zeros(10_000)); err != nil {
		t.Fatal(err)
	}
	if err := fill(budget.Begin(func() {}), zeros(1)); !errors.Is(err, hold.ErrFull) || len(first.Bytes()) != 10_000 {
		t.Errorf("past the budget: %v", err)
	}
	first.Release()
	first.Release()
	if err := fill(budget.Begin(func() {}), zeros(10_001)); !errors.Is(err, hold.ErrFull) {
		t.Errorf("more than the budget: %v", err)
	}
	if err := fill(budget.Begin(func() {}), zeros(10_000)); err != nil {
		t.Errorf("after the release: %v", err)
	}
}

func TestAStreamPaysUpToItsLimitAndCanLoseItsPlace(t *testing.T) {
	budget, evicted := hold.NewBudget(10_000), false
	r := budget.Begin(func() { evicted = true }).Stream(zeros(1<<20), 6000)
	if _, err := io.CopyN(io.Discard, r, 100_000); err != nil {
		t.Fatal(err)
	}
	if err := fill(budget.Begin(func() {}), zeros(4000)); err != nil || evicted {
		t.Fatalf("within the budget: %v, and evicted is %v", err, evicted)
	}
	if err := fill(budget.Begin(func() {}), zeros(1)); err != nil || !evicted {
		t.Fatalf("past the budget: %v, and evicted is %v", err, evicted)
	}
	if _, err := io.ReadAll(r); !errors.Is(err, hold.ErrFull) {
		t.Errorf("the stream went on: %v", err)
	}
}
