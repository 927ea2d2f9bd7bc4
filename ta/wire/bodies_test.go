package wire_test

import (
	"sync/atomic"
	"testing"

	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

func TestNoServerIsSentMoreThanOneBody(t *testing.T) {
	m := sample.NewPerson("alice@a.example").Write(3*tism.ChunkSize, 1)
	for name, c := range map[string]struct {
		asks [][]int
		puts int64
		kind wire.Kind
	}{
		"an honest one":          {[][]int{{0, 2}, {}}, 2, ""},
		"one that keeps nothing": {[][]int{{0, 1, 2}, {0, 1, 2}}, 3, wire.Unavailable},
		"one that keeps little":  {[][]int{{0, 1, 2}, {1, 2}}, 3, wire.Unavailable},
		"one that repeats":       {[][]int{{0, 0, 0, 0}}, 0, wire.Unavailable},
		"one past the end":       {[][]int{{3}}, 0, wire.Unavailable},
		"one before the start":   {[][]int{{-1}}, 0, wire.Unavailable},
	} {
		var puts atomic.Int64
		server := script(func(op string) []byte {
			if op == wire.Put.Name {
				puts.Add(1)
				return reply(wire.Nothing{})
			}
			missing := c.asks[0]
			c.asks = c.asks[1:]
			return reply(missing)
		})
		err := wire.SendBody(t.Context(), server, wire.UploadRequest{TISM: *m.TISM}, m.Chunk, func(int) {})
		sample.Equal(t, name, sample.KindOf(err), c.kind)
		sample.Equal(t, "chunks sent to "+name, puts.Load(), c.puts)
	}
}
