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
	m, text := hold.NewBudget(1<<20).Begin(), strings.Repeat("0123456", 30_000)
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

func TestTheSlowestGivesWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := hold.NewBudget(10_000)
		stall := func(size int) (finish func() error) {
			r, w := io.Pipe()
			done := make(chan error)
			go func() { done <- fill(budget.Begin(), io.MultiReader(zeros(size), r)) }()
			synctest.Wait()
			return func() error { w.Close(); return <-done }
		}
		slow := stall(6000)
		time.Sleep(time.Minute)
		steady := stall(4000)
		time.Sleep(time.Second)
		if err := fill(budget.Begin(), zeros(5000)); err != nil {
			t.Errorf("the newcomer: %v", err)
		}
		if err := slow(); !errors.Is(err, hold.ErrFull) {
			t.Errorf("the slowest: %v", err)
		}
		if err := steady(); err != nil {
			t.Errorf("the other: %v", err)
		}
	})
}

func TestAMessageThatHasArrivedKeepsItsPlace(t *testing.T) {
	budget := hold.NewBudget(10_000)
	first := budget.Begin()
	if err := fill(first, zeros(10_000)); err != nil {
		t.Fatal(err)
	}
	if err := fill(budget.Begin(), zeros(1)); !errors.Is(err, hold.ErrFull) || len(first.Bytes()) != 10_000 {
		t.Errorf("past the budget: %v", err)
	}
	first.Release()
	first.Release()
	if err := fill(budget.Begin(), zeros(10_001)); !errors.Is(err, hold.ErrFull) {
		t.Errorf("more than the budget: %v", err)
	}
	if err := fill(budget.Begin(), zeros(10_000)); err != nil {
		t.Errorf("after the release: %v", err)
	}
}
