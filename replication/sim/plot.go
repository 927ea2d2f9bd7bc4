package sim

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"example.org/ums/tism"
)

// The plot is two panels, one above the other, over the same minutes.
const (
	plotWidth, plotHeight = 760, 500
	panelLeft, panelWidth = 60, 610
	panelHeight           = 170
	gridLines             = 4

	ink, faint, blue, orange = "#222222", "#dddddd", "#1f66b0", "#c85a00"
)

// Plot returns the flash crowd as an SVG image.
func (f *Findings) Plot() string {
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="13">`+"\n", plotWidth, plotHeight)
	fmt.Fprintf(&svg, `<rect width="%d" height="%d" fill="white"/>`+"\n", plotWidth, plotHeight)
	lookUp := func(m Minute) float64 { return 1000 * m.LookUps.Mean().Seconds() }
	pull, popular := series(f.pull, lookUp), series(f.popular, lookUp)
	goal := slices.Repeat([]float64{1000 * tism.DefaultGoal.Seconds()}, len(pull))
	copies := series(f.popular, func(m Minute) float64 { return float64(m.Copies) })

	upper := newPanel(&svg, 40, "Mean look-up in each minute (ms)", slices.Concat(pull, popular))
	upper.curve(goal, ink, "goal", -2)
	upper.curve(pull, orange, "pull", 4)
	upper.curve(popular, blue, "popular", 10)
	lower := newPanel(&svg, 280, "Copies that the homes keep current", copies)
	lower.curve(copies, blue, "popular", 4)
	flash := flashCrowd(0, tism.Popular).Flash
	lower.text(lower.x((flash.From+flash.Until)/2), lower.y(0)-8, "middle", ink, "flash crowd")
	lower.text(panelLeft+panelWidth/2, plotHeight-10, "middle", ink, "minutes")
	return svg.String() + "</svg>\n"
}

func series(r Result, value func(Minute) float64) []float64 {
	values := make([]float64, len(r.Minutes))
	for i, m := range r.Minutes {
		values[i] = value(m)
	}
	return values
}

type panel struct {
	svg          *strings.Builder
	top, highest float64
	length       time.Duration
}

// newPanel draws the frame for some values, with the crowd's time shaded.
func newPanel(svg *strings.Builder, top float64, title string, values []float64) panel {
	s := flashCrowd(0, tism.Popular)
	step := max(slices.Max(values), gridLines) / gridLines
	unit := math.Pow10(int(math.Log10(step)))
	step = math.Ceil(step/unit) * unit
	p := panel{svg, top, step * gridLines, s.Length}
	from, until := p.x(s.Flash.From), p.x(s.Flash.Until)
	fmt.Fprintf(svg, `<rect x="%.0f" y="%.0f" width="%.0f" height="%d" fill="#f3efe2"/>`+"\n", from, top, until-from, panelHeight)
	p.text(panelLeft, top-14, "start", ink, title)
	for i := range gridLines + 1 {
		y := p.y(step * float64(i))
		fmt.Fprintf(svg, `<path d="M%d %.0fh%d" stroke="%s"/>`+"\n", panelLeft, y, panelWidth, faint)
		p.text(panelLeft-8, y+4, "end", ink, fmt.Sprint(step*float64(i)))
	}
	for at := time.Duration(0); at <= s.Length; at += 10 * time.Minute {
		p.text(p.x(at), top+panelHeight+18, "middle", ink, fmt.Sprint(at.Minutes()))
	}
	return p
}

func (p panel) x(at time.Duration) float64 {
	return panelLeft + panelWidth*at.Seconds()/p.length.Seconds()
}

func (p panel) y(value float64) float64 { return p.top + panelHeight*(1-value/p.highest) }

func (p panel) text(x, y float64, anchor, colour, text string) {
	fmt.Fprintf(p.svg, `<text x="%.0f" y="%.0f" text-anchor="%s" fill="%s">%s</text>`+"\n", x, y, anchor, colour, text)
}

// curve draws a value for each minute, and a label at its end, lowered by drop.
func (p panel) curve(values []float64, colour, label string, drop float64) {
	points := make([]string, len(values))
	for i, value := range values {
		points[i] = fmt.Sprintf("%.0f,%.0f", p.x(time.Duration(i)*time.Minute+time.Minute/2), p.y(value))
	}
	fmt.Fprintf(p.svg, `<polyline points="%s" fill="none" stroke="%s" stroke-width="1.5"/>`+"\n", strings.Join(points, " "), colour)
	p.text(panelLeft+panelWidth+8, p.y(values[len(values)-1])+drop, "start", colour, label)
}
