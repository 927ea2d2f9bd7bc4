// Package check has the assertions that the tests of every package share. Only
// tests and their rigs import it.
package check

import (
	"errors"
	"reflect"
	"testing"
	"time"
)

// OK ends the test on an error.
func OK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must is OK for a call with a result, as in Must(os.Open(path))(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		OK(t, err)
		return value
	}
}

// Sure is Must for a step that only sets a test up, where no test is at hand. It
// panics on an error.
func Sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Err returns only the error of a call.
func Err[T any](_ T, err error) error { return err }

// Is checks that err is want, which is nil for success.
func Is(t testing.TB, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: got %v, want %v", what, err, want)
	}
}

// Equal checks a comparable result.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// Same checks a list. Wanting an empty one fails, since two results that are
// compared with each other prove nothing by both being empty.
func Same[T any](t testing.TB, what string, got, want []T) {
	t.Helper()
	if len(want) == 0 || !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// Eventually waits for a condition, and fails the test after a minute.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for tick, deadline := time.Tick(20*time.Millisecond), time.After(time.Minute); !condition(); {
		select {
		case <-tick:
		case <-deadline:
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
