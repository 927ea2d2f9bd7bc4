//go:build linux

package speed

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"

	"example.org/ums/internal/check"
)

// row is one figure of ums, beside the same of a peer.
type row struct {
	work, unit string
	// peer is empty for a figure that has only a goal.
	peer         string
	ours, theirs float64
	// goal is the figure that ums aims at: to reach it if more is better, and else to stay under it.
	goal float64
	more bool
}

// margin is 1 at the goal, and more beyond it.
func (r row) margin() float64 {
	if r.more {
		return r.ours / r.goal
	}
	return r.goal / r.ours
}

type table []row

var results table

func record(b *testing.B, rows ...row) {
	b.ReportMetric(0, "ns/op")
	results = append(results, rows...)
}

// figure spells a number to about three digits.
func figure(x float64) string {
	if x >= 100 {
		return humanize.Comma(int64(math.Round(x)))
	}
	return fmt.Sprintf("%.3g", x)
}

func (t table) markdown() string {
	var out strings.Builder
	out.WriteString("| work | beside | theirs | ums | ratio | goal | met |\n| --- | --- | --- | --- | --- | --- | --- |\n")
	for _, r := range t {
		theirs, ratio, met := "", "", "no"
		if r.peer != "" {
			theirs, ratio = figure(r.theirs), fmt.Sprintf("%.2f", r.ours/r.theirs)
		}
		if r.margin() >= 1 {
			met = "yes"
		}
		fmt.Fprintf(&out, "| %s, %s | %s | %s | %s | %s | %s | %s |\n", r.work, r.unit, r.peer, theirs, figure(r.ours), ratio, figure(r.goal), met)
	}
	return out.String()
}

// chart draws each row's margin as a bar from the goal, on a scale of doublings.
func (t table) chart() []byte {
	const width, goal, doubling, most, top, pitch = 760, 530, 50, 4, 50, 22
	var out bytes.Buffer
	height := top + pitch*len(t) + 10
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12" fill="#1d2423">`+"\n", width, height)
	fmt.Fprintf(&out, `<rect width="100%%" height="100%%" fill="#fff"/><text x="%d" y="18" text-anchor="middle">times worse than the goal, and times better</text>`+"\n", goal)
	for step := -most; step <= most; step++ {
		x, label := goal+step*doubling, fmt.Sprint(1<<max(step, -step))
		if step == 0 {
			label = "goal"
		}
		fmt.Fprintf(&out, `<path d="M%d %dV%d" stroke="#ddd"/><text x="%[1]d" y="%[4]d" text-anchor="middle">%s</text>`+"\n", x, top-6, height-10, top-12, label)
	}
	for i, r := range t {
		y, length, colour := top+i*pitch, doubling*max(-most, min(math.Log2(r.margin()), most)), "#14695e"
		if length < 0 {
			colour = "#b5651d"
		}
		fmt.Fprintf(&out, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%.1f" y="%d" width="%.1f" height="14" fill="%s"/>`+"\n",
			goal-most*doubling-10, y+11, html.EscapeString(strings.ReplaceAll(r.work, "`", "")), goal+min(length, 0), y, max(math.Abs(length), 1), colour)
	}
	return append(out.Bytes(), "</svg>\n"...)
}

func TestTheTableSaysWhichGoalsAreMet(t *testing.T) {
	_, rows, _ := strings.Cut(table{
		{work: "a", unit: "a second", peer: "them", ours: 1234.4, theirs: 400, goal: 1600, more: true},
		{work: "b", unit: "ms", peer: "them", ours: 3.21, theirs: 6.5, goal: 3.25},
		{work: "c", unit: "MiB", ours: 51, goal: 50},
	}.markdown(), "--- |\n")
	check.Equal(t, "the rows", rows, "| a, a second | them | 400 | 1,234 | 3.09 | 1,600 | no |\n| b, ms | them | 6.5 | 3.21 | 0.49 | 3.25 | yes |\n| c, MiB |  |  | 51 |  | 50 | no |\n")
}
