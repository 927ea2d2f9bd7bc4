// Package chart draws a span of history as SVG. Across, it measures in per cent, so that
// a chart fills any width while its text keeps its size.
package chart

import (
	"embed"
	"fmt"
	"html/template"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/operator/history"
)

// height is that of the plot, in pixels.
const height = 160

//go:embed chart.html
var templates embed.FS

var view = page.NewView[drawing](templates, "chart.html")

type drawing struct {
	// Summary says in words what is drawn.
	Summary      string
	Levels, Days []tick
	Gaps, Bars   []box
	// Line and Area are paths on a plot that is 100 wide.
	Line, Area string
}

type tick struct {
	At   float64
	Text string
}

type box struct {
	Class, Title        string
	X, Y, Width, Height float64
}

// Timeline is what the charts of one span share.
type Timeline struct {
	Span  history.Span
	Slots []history.Slot
	Zone  *time.Location
}

func round(x float64) float64 { return math.Round(x*100) / 100 }

// across returns the place of a point that is some slots from the start.
func (t Timeline) across(slots float64) float64 { return round(100 * slots / float64(len(t.Slots))) }

// When spells the start of a slot.
func (t Timeline) When(slot history.Slot) string {
	return slot.Start.In(t.Zone).Format("Mon 2 Jan, 15:04")
}

func (t Timeline) frame(summary string, s scale) drawing {
	d := drawing{Summary: summary, Levels: s.levels(), Days: t.ticks()}
	for i, slot := range t.Slots {
		if slot.Known {
			continue
		}
		if i == 0 || t.Slots[i-1].Known {
			d.Gaps = append(d.Gaps, box{X: t.across(float64(i))})
		}
		gap := &d.Gaps[len(d.Gaps)-1]
		gap.Width = round(t.across(float64(i+1)) - gap.X)
	}
	return d
}

// ticks marks round times, few enough for a phone.
func (t Timeline) ticks() (ticks []tick) {
	start := t.Slots[0].Start.In(t.Zone)
	length := time.Duration(len(t.Slots)) * t.Span.Step
	hours, layout := 24, "Mon"
	if length <= 24*time.Hour {
		hours, layout = 6, "15:04"
	} else if length > 7*24*time.Hour {
		hours, layout = 7*24, "2 Jan"
	}
	for hour := 0; ; hour += hours {
		at := time.Date(start.Year(), start.Month(), start.Day(), hour, 0, 0, 0, t.Zone)
		if x := t.across(float64(at.Sub(start)) / float64(t.Span.Step)); x > 96 {
			return ticks
		} else if x >= 0 {
			ticks = append(ticks, tick{x, at.Format(layout)})
		}
	}
}

// scale is an axis from zero, in whole steps of a unit.
type scale struct {
	step, steps, unit int64
	suffix            string
}

func newScale(most, unit int64, suffix string) scale {
	const maxSteps = 4
	for power := int64(1); ; power *= 10 {
		for _, step := range []int64{power, 2 * power, 5 * power} {
			if steps := max(most-1, 0)/(step*unit) + 1; steps <= maxSteps {
				return scale{step, steps, unit, suffix}
			}
		}
	}
}

// byteScale takes the largest unit of which there are a few.
func byteScale(most int64) scale {
	unit, names := int64(1), []string{" B", " KiB", " MiB", " GiB", " TiB", " PiB"}
	for len(names) > 1 && most > 1500*unit {
		unit, names = unit<<10, names[1:]
	}
	return newScale(most, unit, names[0])
}

// up returns the pixels that a value takes.
func (s scale) up(value int64) float64 {
	return round(height * float64(value) / float64(s.step*s.steps*s.unit))
}

func (s scale) levels() (levels []tick) {
	for i := range s.steps + 1 {
		text := humanize.Comma(i*s.step) + s.suffix
		if s.step*s.steps >= 1e6 && i > 0 {
			text = strconv.FormatFloat(float64(i*s.step)/1e6, 'f', -1, 64) + " M"
		}
		levels = append(levels, tick{round(height - s.up(i*s.step*s.unit)), text})
	}
	return levels
}

// Totals returns the messages of all the span.
func (t Timeline) Totals() (sum history.Reading) {
	for _, slot := range t.Slots {
		sum.Sent, sum.Received = sum.Sent+slot.Sent, sum.Received+slot.Received
	}
	return sum
}

// Traffic draws a bar for each slot, with what was sent on top of what was received.
func (t Timeline) Traffic() (template.HTML, error) {
	var most int64
	for _, slot := range t.Slots {
		most = max(most, slot.Sent+slot.Received)
	}
	counts := func(r history.Reading) string {
		return fmt.Sprintf("%s received, %s sent", humanize.Comma(r.Received), humanize.Comma(r.Sent))
	}
	s := newScale(most, 1, "")
	d := t.frame(fmt.Sprintf("Messages over the last %s: %s.", t.Span.Name, counts(t.Totals())), s)
	for i, slot := range t.Slots {
		bar := box{Title: t.When(slot) + ": " + counts(slot.Reading), X: t.across(float64(i) + 0.14), Width: t.across(0.72), Y: height}
		stack := func(class string, count int64) {
			if count > 0 {
				bar.Class, bar.Height = class, max(s.up(count), 1)
				bar.Y = round(bar.Y - bar.Height)
				d.Bars = append(d.Bars, bar)
			}
		}
		stack("received", slot.Received)
		stack("sent", slot.Sent)
	}
	return view.Draw(d)
}

// Storage draws a line of what was stored, which breaks at each gap.
func (t Timeline) Storage() (template.HTML, error) {
	var most int64
	var sizes []string
	for _, slot := range t.Slots {
		if most = max(most, slot.Stored); slot.Known {
			sizes = append(sizes, humanize.IBytes(uint64(slot.Stored)))
		}
	}
	s := byteScale(most)
	d := t.frame(fmt.Sprintf("Storage over the last %s: from %s to %s.", t.Span.Name, sizes[0], sizes[len(sizes)-1]), s)
	var run strings.Builder
	var from float64
	for i, slot := range t.Slots {
		if !slot.Known {
			continue
		}
		y, end := round(height-s.up(slot.Stored)), t.across(float64(i+1))
		if run.Len() == 0 {
			from = t.across(float64(i))
			fmt.Fprintf(&run, "M%g %g", from, y)
		}
		if fmt.Fprintf(&run, "L%g %g", end, y); i+1 == len(t.Slots) || !t.Slots[i+1].Known {
			d.Line += run.String()
			d.Area += fmt.Sprintf("%sV%dH%gz", &run, height, from)
			run.Reset()
		}
	}
	return view.Draw(d)
}
