package operator

import (
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/operator/chart"
	"example.org/ums/gateways/web/operator/history"
	"example.org/ums/ta/wire"
)

type overview struct {
	wire.Overview
	Condition
	chart.Timeline
	Spans           []history.Span
	Problem         string
	Uptime, Backup  string
	Step, Addresses string
	// Known are the slots with a record, the latest first.
	Known []history.Slot
}

var overviewView = page.NewView[overview](templates, "overview.html")

func showOverview(v *visit) (err error) {
	o := overview{Condition: v.config.Condition(), Spans: history.Spans[:]}
	if o.Overview, err = wire.Report.Call(v.Context(), v.agent, wire.Nothing{}); err != nil {
		return err
	}
	o.Uptime, o.Addresses = span(time.Since(o.Started.Std())), strings.Join(o.Link.Endpoints, ", ")
	if o.Trouble != nil {
		o.Problem = page.Explain(o.Trouble)
	}
	if !o.BackedUp.IsZero() {
		o.Backup = span(time.Since(o.BackedUp)) + " ago"
	}
	o.Span = o.Spans[max(0, slices.IndexFunc(o.Spans, func(s history.Span) bool { return s.Name == v.Field("span") }))]
	o.Zone, o.Step = v.Zone(), span(o.Span.Step)
	if o.Slots, err = v.config.History.Show(v.Context(), o.Span, time.Now()); err != nil {
		return err
	}
	for _, slot := range slices.Backward(o.Slots) {
		if slot.Known {
			o.Known = append(o.Known, slot)
		}
	}
	return overviewView.Show(v.Visit, page.Head{Title: "Overview", Within: Prefix}, o)
}

// Figure spells a count of messages.
func (overview) Figure(count int64) string { return humanize.Comma(count) }
