// Package latch keeps a reader's error from being lost by code that reads ahead or
// is lenient, so that a broken message is never taken for a whole one.
package latch

import (
	"errors"
	"fmt"
	"io"
)

// Reader remembers how its source ended, and ends so ever after.
type Reader struct {
	source io.Reader
	err    error
}

// New latches a source.
func New(source io.Reader) *Reader { return &Reader{source: source} }

func (r *Reader) Read(p []byte) (n int, _ error) {
	if r.err == nil {
		n, r.err = r.source.Read(p)
	}
	return n, r.err
}

// Err returns how the source ended, which may be [io.EOF], or nil if it has not.
func (r *Reader) Err() error { return r.err }

// Failure is Err, but nil for a clean end.
func (r *Reader) Failure() error {
	if r.err == io.EOF { //nolint:errorlint // an error that wraps io.EOF is a failure
		return nil
	}
	return r.err
}

// Explain returns err, with the failure of the source added if it lacks it.
func (r *Reader) Explain(err error) error {
	failure := r.Failure()
	if failure == nil || errors.Is(err, failure) {
		return err
	}
	return errors.Join(err, fmt.Errorf("reading the message: %w", failure))
}
