package table_test

import (
	"fmt"
	"testing"
	"time"

	"example.org/ums/ta/router/table"
	"example.org/ums/ta/wire"
)

// BenchmarkGrowth reports what a filter costs among 16,000, as a multiple of its cost
// among 1,000. Work that was quadratic would give 16.
func BenchmarkGrowth(b *testing.B) {
	for _, shape := range []struct {
		name  string
		frame func(n, of int) wire.Frame
	}{
		{"equal", func(n, _ int) wire.Frame { return subscribe(n, fmt.Sprintf("x = %d", n)) }},
		{"shared", func(n, _ int) wire.Frame { return subscribe(n, fmt.Sprintf(`kind = "book" and x = %d`, n)) }},
		{"same", func(n, _ int) wire.Frame { return subscribe(n, "x = 1") }},
		{"offers", func(n, _ int) wire.Frame { return offer(n, fmt.Sprintf("x in (%d, %d) and y any", n, -n)) }},
		{"widening", func(n, _ int) wire.Frame { return subscribe(n, fmt.Sprintf("x < %d", n)) }},
		{"narrowing", func(n, of int) wire.Frame { return subscribe(n, fmt.Sprintf("x < %d", of-n)) }},
		{"ranges", func(n, _ int) wire.Frame { return subscribe(n, fmt.Sprintf("x >= %d and x < %d", n, n+1)) }},
		{"prefixes", func(n, _ int) wire.Frame { return subscribe(n, fmt.Sprintf(`x prefix "%d/"`, n)) }},
		{"words", func(n, _ int) wire.Frame { return subscribe(n, fmt.Sprintf(`x contains "<%d>"`, n)) }},
	} {
		b.Run(shape.name, func(b *testing.B) {
			var few, many time.Duration
			for b.Loop() {
				few += lifeOfAFilter(b, 1000, shape.frame)
				many += lifeOfAFilter(b, 16_000, shape.frame)
			}
			b.ReportMetric(float64(many)/float64(few), "growth")
			b.ReportMetric(float64(many.Microseconds())/float64(b.N), "µs/filter")
		})
	}
}

// lifeOfAFilter returns the mean time to take a filter from one neighbour, pass it to
// another and to one that joins later, and drop it.
func lifeOfAFilter(b *testing.B, count int, frame func(n, of int) wire.Frame) time.Duration {
	var routes, drops []wire.Frame
	for n := 1; n <= count; n++ {
		routes, drops = append(routes, frame(n, count)), append(drops, drop(n))
	}
	d, start := newDesk(b, table.Standard, "a.example", "b.example"), time.Now()
	d.from("a.example", routes...).Join("c.example", table.Neighbour)
	d.from("a.example", drops...).Flush()
	return time.Since(start) / time.Duration(count)
}
