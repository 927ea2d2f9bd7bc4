package sim

import (
	"fmt"
	"strings"
	"time"

	"example.org/ums/tism"
)

// Tables returns the findings as Markdown: the strategies, the flash crowd, and
// the selection models.
func (f *Findings) Tables() []string {
	return []string{f.strategyTable(), f.crowdTable(), f.selectionTable()}
}

func (f *Findings) strategyTable() string {
	t := newTable("Strategy", "Delay, median", "Delay, 99%", "Look-up, median", "Open, median", "Traffic", "Lists", "Bodies", "Seen cut off")
	for i, r := range f.strategies {
		t.row("`"+routines[i].String()+"`", brief(r.Delays.Percentile(50)), brief(r.Delays.Percentile(99)),
			brief(r.LookUps.Percentile(50)), brief(r.Opens.Percentile(50)), fmt.Sprintf("%.0f MB", float64(r.Traffic)/1e6),
			fmt.Sprintf("%.0f", r.Lists), fmt.Sprintf("%.1f", r.Bodies), fmt.Sprint(r.CutOff))
	}
	return t.String()
}

func (f *Findings) crowdTable() string {
	s := flashCrowd(0, tism.Popular)
	t := newTable("Minutes", "Demand", "Look-up under `pull`", "Look-up under `popular`", "Current copies at the end", "Of those, at peers without readers")
	for _, row := range []struct {
		name string
		Period
	}{
		{"steady", Period{10 * time.Minute, s.Flash.From}},
		{"the crowd comes", Period{s.Flash.From, s.Flash.From + 2*time.Minute}},
		{"it has come", Period{s.Flash.From + 2*time.Minute, s.Flash.From + 5*time.Minute}},
		{"it stays", Period{s.Flash.From + 5*time.Minute, s.Flash.Until}},
		{"it has gone", Period{s.Flash.Until, s.Length}},
	} {
		t.row(fmt.Sprintf("%.0f to %.0f", row.From.Minutes(), row.Until.Minutes()), row.name,
			brief(f.pull.LookUpsIn(row.Period).Mean()), brief(f.popular.LookUpsIn(row.Period).Mean()),
			fmt.Sprint(f.popular.Minutes[row.Until/time.Minute-1].Copies), fmt.Sprint(f.popular.Minutes[row.Until/time.Minute-1].Unread))
	}
	return t.String()
}

func (f *Findings) selectionTable() string {
	t := newTable("Model", "Mean", "95%", "Chunks from the slow replica")
	for i, r := range f.downloads {
		t.row(rules[i].name, brief(r.Times.Mean()), brief(r.Times.Percentile(95)), fmt.Sprintf("%.0f%%", 100*r.FromSlow))
	}
	return t.String()
}

type table struct{ strings.Builder }

func newTable(headings ...string) *table {
	t := &table{}
	t.row(headings...)
	t.WriteString(strings.Repeat("| --- ", len(headings)) + "|\n")
	return t
}

func (t *table) row(cells ...string) { t.WriteString("| " + strings.Join(cells, " | ") + " |\n") }

func brief(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%.0f ms", 1000*d.Seconds())
	case d < 10*time.Second:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return fmt.Sprintf("%.0f s", d.Seconds())
}
