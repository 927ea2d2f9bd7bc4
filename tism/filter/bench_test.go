package filter

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
)

// subscription returns one of a mix of filters. All but one in a thousand have
// an equality test, and most have one that a great many others share.
func subscription(d dice) string {
	switch n := d.IntN(1000); {
	case n == 0:
		return fmt.Sprintf(`title contains "volume %d" and price < %d`, d.IntN(1000), d.IntN(500))
	case n < 500:
		return fmt.Sprintf(`kind = "book" and author = "author %d" and price < %d`, d.IntN(10_000), d.IntN(500))
	case n < 800:
		return fmt.Sprintf(`kind = "book" and isbn in (%d, %d, %d)`, d.IntN(100_000), d.IntN(100_000), d.IntN(100_000))
	}
	return fmt.Sprintf(`author = "author %d" and (year >= %d or title contains "volume %d")`, d.IntN(10_000), 1900+d.IntN(120), d.IntN(1000))
}

// BenchmarkIndexAgainstScan matches the same events against 100,000 filters in
// both ways, and reports the ratio.
func BenchmarkIndexAgainstScan(b *testing.B) {
	d, filters := newDice(8), make([]Filter, 100_000)
	var index Index[int]
	for i := range filters {
		filters[i] = parsed(b, subscription(d))
		index.Add(i, filters[i])
	}
	runtime.GC()
	var indexed, scanned time.Duration
	matches := 0
	for b.Loop() {
		event := Attrs{
			"kind": String("book"), "author": String(fmt.Sprint("author ", d.IntN(10_000))), "isbn": Int(d.Int64N(100_000)),
			"title": String(fmt.Sprint("volume ", d.IntN(1000))), "price": Int(d.Int64N(500)), "year": Int(1900 + d.Int64N(120)),
		}
		start, byIndex, byScan := time.Now(), 0, 0
		for range index.Matching(event) {
			byIndex++
		}
		middle := time.Now()
		for _, f := range filters {
			if f.Match(event) {
				byScan++
			}
		}
		indexed, scanned, matches = indexed+middle.Sub(start), scanned+time.Since(middle), matches+byScan
		if byIndex != byScan {
			b.Fatalf("the index found %d, and the scan %d", byIndex, byScan)
		}
	}
	b.ReportMetric(float64(indexed.Microseconds())/float64(b.N), "index-µs")
	b.ReportMetric(float64(scanned.Microseconds())/float64(b.N), "scan-µs")
	b.ReportMetric(float64(scanned)/float64(indexed), "times-faster")
	b.ReportMetric(float64(matches)/float64(b.N), "matches")
}

// BenchmarkCostliest tries filters that are built to be slow, at the bounds.
func BenchmarkCostliest(b *testing.B) {
	event := Attrs{"a": String(strings.Repeat("a", MaxValue))}
	for name, text := range map[string]string{
		"ors":       repeated("a = %d", " or ", 680),
		"ands":      repeated("a != %d", " and ", 580),
		"names":     repeated("a%d any", " and ", 620),
		"clauses":   "a in (" + repeated("%d", ", ", 24) + ") and (" + repeated("b = %d and c = 1", " or ", MaxClauses) + ")",
		"patterns":  repeated(`(a contains "%d" or a suffix "x%d")`, " and ", 6) + " and " + repeated(`not a like "*y?%d"`, " and ", 20),
		"wildcards": repeated(`a like "`+strings.Repeat("*a?", 25)+`*%d"`, " or ", MaxPatterns),
	} {
		f, g := parsed(b, text), parsed(b, "z = 1 and ("+text+")")
		for op, run := range map[string]func(){
			"parse": func() { parsed(b, text) }, "covers": func() { f.Covers(g) }, "match": func() { f.Match(event) },
		} {
			b.Run(name+"/"+op, func(b *testing.B) {
				for b.Loop() {
					run()
				}
			})
		}
	}
}
