package operator

import (
	"cmp"
	"log/slog"
	"slices"
	"time"

	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/hosted"
	"example.org/ums/ua/steward"
)

type backlog struct {
	steward.Destination
	steward.Backlog
}

func (b backlog) Age() string { return span(time.Since(b.Since)) }

// Due says when the next try is.
func (b backlog) Due() string {
	if wait := time.Until(b.Next); wait >= time.Second {
		return "next try in " + span(wait)
	}
	return "being tried"
}

type waiting struct{ wire.Waiting }

func (w waiting) Age() string { return span(time.Since(w.Since.Std())) }

type queuePage struct {
	Backlogs []backlog
	Paging   paging
	// Oldest are the first of all the Total, or of those for To if that is set.
	Oldest []waiting
	Total  int
	To     keys.Domain
	// Senders are hosted users with mail that is not in the queue yet.
	Senders []keys.Name
}

var queueView = page.NewView[queuePage](templates, "queue.html", "shared.html")

func showQueue(v *visit) (err error) {
	shown, queue := queuePage{To: keys.Domain(v.Field("to"))}, steward.Queue{}
	err = steward.Visit(v.Context(), v.agent, wire.Queue, func(w wire.Waiting) []byte {
		if shown.To == "" || w.To == shown.To {
			at, _ := slices.BinarySearchFunc(shown.Oldest, w, func(a waiting, b wire.Waiting) int {
				return cmp.Or(cmp.Compare(a.Since, b.Since), a.Entry.Compare(b.Entry))
			})
			shown.Total++
			shown.Oldest = slices.Insert(shown.Oldest, at, waiting{w})[:min(shown.Total, pageSize)]
		}
		return queue.Add(w)
	})
	if err != nil {
		return err
	}
	var all []backlog
	for to, b := range queue {
		if shown.To == "" || to.Domain == shown.To {
			all = append(all, backlog{to, b})
		}
	}
	slices.SortFunc(all, func(a, b backlog) int { return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Domain, b.Domain)) })
	shown.Backlogs, shown.Paging = pageOf(v, all)
	if shown.Senders, err = hosted.Waiting(v.config.Dir); err != nil {
		return err
	}
	return queueView.Show(v.Visit, page.Head{Title: "Queue", Within: queuePath}, shown)
}

func retryQueue(v *visit) (err error) {
	var domain keys.Domain
	if v.Field("domain") != "" {
		if domain, err = keys.ParseDomain(v.Field("domain")); err != nil {
			return err
		}
	}
	due, err := wire.Retry.Call(v.Context(), v.agent, domain)
	if err != nil {
		return err
	}
	record(v.Visit, "retry queue", slog.String("domain", string(domain)), slog.Int("due", due))
	return v.Done(queuePath, page.Count(due, "post")+" brought forward.")
}

type tracePage struct {
	ID, Remark, Refusal string
	Sections            [][]steward.Fact
}

var traceView = page.NewView[tracePage](templates, "trace.html", "shared.html")

func showTrace(v *visit) error {
	head, shown := page.Head{Title: "Trace a message", Within: queuePath}, tracePage{ID: v.Field("id")}
	var trace steward.Trace
	prefix, err := steward.TracePrefix(shown.ID)
	if err == nil {
		trace, err = steward.Follow(v.Context(), v.agent, prefix)
	}
	if err == nil {
		shown.Sections, shown.Remark = trace.Tell(v.Zone())
	} else if shown.ID != "" {
		head.Status, shown.Refusal = page.Status(err), page.Explain(err)
	}
	v.still = true
	return traceView.Show(v.Visit, head, shown)
}
