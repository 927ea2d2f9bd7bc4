package ta

import (
	"context"
	"testing"

	"example.org/ums/ta/internal/sample"
)

func TestTurnsAreCountedForEachKey(t *testing.T) {
	var turns turns[string]
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	first, other := sample.Must(turns.take(t.Context(), "a", 1)), sample.Must(turns.take(t.Context(), "b", 1))
	_, err := turns.take(impatient, "a", 1)
	sample.Equal(t, "a turn over the limit", err, context.Canceled)
	first()
	sample.Must(turns.take(t.Context(), "a", 1))()
	other()
	sample.Equal(t, "lines left", len(turns.lines), 0)
}
