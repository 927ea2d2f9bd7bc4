package client

import (
	"fmt"
	"io"
)

// Short returns as much of an ID as a person needs.
func Short(id fmt.Stringer) string { return id.String()[:10] }

// LinkResult is the JSON of a join link or an invite.
type LinkResult struct {
	Link string `json:"link"`
}

// Tally notes how much was written to it, and how that ended.
type Tally struct {
	Size int64
	last byte
}

func (t *Tally) Write(p []byte) (int, error) {
	if t.Size += int64(len(p)); len(p) > 0 {
		t.last = p[len(p)-1]
	}
	return len(p), nil
}

// CopyLines copies text, and ends its last line if that is open.
func CopyLines(w io.Writer, text io.Reader) error {
	var seen Tally
	_, err := io.Copy(io.MultiWriter(w, &seen), text)
	if err == nil && seen.Size > 0 && seen.last != '\n' {
		_, err = io.WriteString(w, "\n")
	}
	return err
}
