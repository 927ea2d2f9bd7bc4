package depot

import (
	"context"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/internal/sample"
)

func TestTurnsAreCountedForEachKey(t *testing.T) {
	var turns turns[string]
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	first, other := check.Sure(turns.take(t.Context(), "a", 1)), check.Sure(turns.take(t.Context(), "b", 1))
	_, err := turns.take(impatient, "a", 1)
	sample.Equal(t, "a turn over the limit", err, context.Canceled)
	first()
	check.Sure(turns.take(t.Context(), "a", 1))()
	other()
	sample.Equal(t, "lines left", len(turns.lines), 0)
}
