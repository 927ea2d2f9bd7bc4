package table_test

import (
	"fmt"
	"testing"
	"time"

	"example.org/ums/ta/router/table"
	"example.org/ums/ta/wire"
)

// shapes are the ways in which the nth of so many filters can relate to the others.
var shapes = []struct {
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
}

// Allocations stand for work here, since they do not depend on the machine's load.
func TestAFilterCostsLittleMoreAmongManyThatNest(t *testing.T) {
	for _, shape := range shapes {
		if shape.name != "widening" && shape.name != "narrowing" {
			continue
		}
		each := func(count int) float64 {
			return testing.AllocsPerRun(1, func() { lifeOfAFilter(t, count, shape.frame) }) / float64(count)
		}
		if few, many := each(50), each(800); many > 3*few {
			t.Errorf("%s: %.0f allocations for a filter among 50, and %.0f among 800", shape.name, few, many)
		}
	}
}

// BenchmarkGrowth reports what a filter costs among 16,000, as a multiple of its cost
// among 1,000. Work that was quadratic would give 16.
func BenchmarkGrowth(b *testing.B) {
	for _, shape := range shapes {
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
func lifeOfAFilter(t testing.TB, count int, frame func(n, of int) wire.Frame) time.Duration {
	var routes, drops []wire.Frame
	for n := 1; n <= count; n++ {
		routes, drops = append(routes, frame(n, count)), append(drops, drop(n))
	}
	d, start := newDesk(t, table.Standard, "a.example", "b.example"), time.Now()
	d.from("a.example", routes...).Join("c.example", table.Neighbour)
	d.from("a.example", drops...).Flush()
	return time.Since(start) / time.Duration(count)
}
