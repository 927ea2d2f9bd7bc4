//go:build !linux

package volume

import (
	"encoding/json"
	"errors"
	"io"
)

// Serve answers that there is no such disk on this system.
func Serve(_, _ string, _ io.Reader, answers io.Writer) error {
	return json.NewEncoder(answers).Encode(Answer{Error: errors.ErrUnsupported.Error()})
}

// Unmount has nothing to do.
func Unmount(string) error { return nil }
