// Package monitor shows a server's health over HTTP: /metrics for Prometheus, /healthz
// and /readyz. Make a [Monitor] with [New], keep [Monitor.Run] going, and serve it.
//
// No request waits for the store's writer, and no answer names a user.
package monitor

import (
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"example.org/ums/cmd/umsd/internal/logbook"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/store/reports"
)

// Agent is what a monitor needs of a [ta.Agent].
type Agent interface {
	Vitals() (ta.Vitals, error)
	Survey() (reports.Survey, error)
	Probe() error
}

// ErrFollower is what an [Agent] gives for a survey while another node of its cluster leads.
var ErrFollower = errors.New("another node leads")

// Node is what a monitor needs of a node of a cluster.
type Node interface {
	// Trouble returns why it is not caught up with a leader.
	Trouble() error
	Leads() bool
}

// Config says what to watch. All but Node is required.
type Config struct {
	Dir     string
	Domain  keys.Domain
	Version string
	Agent   Agent
	Node    Node
	Commits Commits
	Book    *logbook.Book
	// Connections counts those of each gateway's port, by its name.
	Connections func() map[string]int
	// Expiry returns when the certificate ends. It reports false if none is shown.
	Expiry func() (time.Time, bool)
}

// Commits is a histogram of the store's commits, which begin before there is a monitor.
type Commits struct{ histogram prometheus.Histogram }

// NewCommits returns one with buckets from half a millisecond to 16 seconds.
func NewCommits() Commits {
	return Commits{prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "ums_commit_duration_seconds", Help: "How long the store took to commit a batch of changes to disk.",
		Buckets: prometheus.ExponentialBuckets(0.0005, 2, 16),
	})}
}

// Observe is a [ta.Config.Committed].
func (c Commits) Observe(took time.Duration) { c.histogram.Observe(took.Seconds()) }

// Monitor is an [http.Handler]. It is safe for concurrent use.
type Monitor struct {
	http.Handler
	config   Config
	pulse    pulse
	surveyor surveyor

	stopping, reloadFailed atomic.Bool
}

// New returns a monitor of a server that is running.
func New(config Config) *Monitor {
	m := &Monitor{config: config}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{m}, config.Commits.histogram,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	pages := http.NewServeMux()
	// What cannot be read is left out, as a damaged store is when the rest matters most.
	pages.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError, MaxRequestsInFlight: 8}))
	pages.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "alive") })
	pages.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := m.Ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	})
	m.Handler = pages
	return m
}

// Stopping says that the server takes no more mail.
func (m *Monitor) Stopping() { m.stopping.Store(true) }

// Reloaded says how reading the settings again has ended.
func (m *Monitor) Reloaded(err error) { m.reloadFailed.Store(err != nil) }

// Ready returns why the server would not take mail now, in words for anyone.
func (m *Monitor) Ready() error {
	if m.stopping.Load() {
		return errors.New("the server is stopping")
	}
	if node := m.config.Node; node != nil {
		if err := node.Trouble(); err != nil {
			return err
		}
	}
	switch vitals, err := m.config.Agent.Vitals(); {
	case err != nil:
		return errors.New("the data directory cannot be reached; check that its disk is mounted")
	case vitals.Crowded:
		return errors.New("the disk is nearly full, so new mail waits; make room on it")
	}
	return m.pulse.trouble()
}
