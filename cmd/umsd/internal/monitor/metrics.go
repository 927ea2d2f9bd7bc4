package monitor

import (
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.org/ums/ta/backup"
	"example.org/ums/ta/store/reports"
)

// metric is a name that is served.
type metric struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
}

func gauge(name, help string, labels ...string) metric {
	return metric{prometheus.NewDesc("ums_"+name, help, labels, nil), prometheus.GaugeValue}
}

func counter(name, help string, labels ...string) metric {
	return metric{prometheus.NewDesc("ums_"+name+"_total", help, labels, nil), prometheus.CounterValue}
}

var (
	buildInfo   = gauge("build_info", "Always 1, with the version of umsd.", "version")
	ready       = gauge("ready", "1 while the server takes mail, as /readyz says.")
	leads       = gauge("cluster_leader", "On a node of a cluster, 1 while it leads.")
	reloaded    = gauge("reload_successful", "0 if the last SIGHUP found a mistake in the settings.")
	queued      = gauge("queue_messages", "Deliveries that wait in the queue.")
	oldest      = gauge("queue_oldest_seconds", "How long the oldest delivery in the queue has waited.")
	peerQueued  = gauge("peer_queue_messages", "Deliveries that wait for a peer.", "peer")
	peerLag     = gauge("peer_lag_seconds", "How long the oldest delivery for a peer has waited.", "peer")
	diskFree    = gauge("disk_free_bytes", "Room on the disk of the data directory.")
	headroom    = gauge("disk_headroom_bytes", "The free space below which new mail waits.")
	expiry      = gauge("certificate_expiry_timestamp_seconds", "When the certificate for mail and the web ends, or 0 if ACME has given none.")
	lastBackup  = gauge("last_backup_timestamp_seconds", "When the last finished backup was taken, or 0.")
	users       = gauge("users", "Accounts.")
	nearQuota   = gauge("users_near_quota", "Accounts that use over 80% of their quotas.")
	connections = gauge("connections", "Open connections.", "listener")

	messages     = counter("messages", "Steps of messages, one for each recipient or target.", "step", "via")
	mxMessages   = counter("mx_messages", "Mail from the internet that was received, or refused after DATA.", "result")
	mxRecipients = counter("mx_recipients_refused", "Recipients of mail from the internet that were refused or put off.")
	failedLogins = counter("logins_failed", "Wrong passwords given to a gateway.")
	logErrors    = counter("log_errors", "Events of the level error.")
)

// collector reads each figure when it is scraped.
type collector struct{ *Monitor }

// Describe names nothing, which lets Collect leave out what it cannot read.
func (collector) Describe(chan<- *prometheus.Desc) {}

// scrape takes the values of one.
type scrape chan<- prometheus.Metric

func (s scrape) put(m metric, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(m.desc, m.kind, value, labels...)
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	s, book := scrape(out), c.config.Book
	s.put(buildInfo, 1, c.config.Version)
	s.put(ready, truth(c.Ready() == nil))
	s.put(reloaded, truth(!c.reloadFailed.Load()))
	if node := c.config.Node; node != nil {
		s.put(leads, truth(node.Leads()))
	}
	if ends, shown := c.config.Expiry(); shown {
		s.put(expiry, timestamp(ends))
	}
	for name, open := range c.config.Connections() {
		s.put(connections, float64(open), name)
	}
	s.put(mxMessages, float64(book.Count("mail received")), "received")
	s.put(mxMessages, float64(book.Count("mail refused")), "refused")
	s.put(mxRecipients, float64(book.Count("recipient refused")))
	s.put(failedLogins, float64(book.Count("login failed")))
	s.put(logErrors, float64(book.Errors()))
	for _, collect := range []func(scrape) error{c.vitals, c.survey, c.backup} {
		if err := collect(s); err != nil && !errors.Is(err, ErrFollower) {
			book.Logger().Error("cannot read some metrics", "error", err)
		}
	}
}

func (c collector) vitals(s scrape) error {
	vitals, err := c.config.Agent.Vitals()
	s.put(headroom, float64(vitals.Headroom))
	s.put(connections, float64(vitals.Connections), "ums")
	for _, count := range vitals.Messages {
		s.put(messages, float64(count.Sealed), count.Step.String(), "ums")
		s.put(messages, float64(count.Internet), count.Step.String(), "smtp")
	}
	if err == nil {
		s.put(diskFree, float64(vitals.Free))
	}
	return err
}

func (c collector) survey(s scrape) error {
	survey, err := c.surveyor.survey(c.config.Agent)
	if err != nil {
		return err
	}
	var all reports.Backlog
	for peer, backlog := range byPeer(survey, c.config.Domain) {
		s.put(peerQueued, float64(backlog.Posts), peer)
		s.put(peerLag, age(backlog), peer)
		all = sum(all, backlog)
	}
	s.put(queued, float64(all.Posts))
	s.put(oldest, age(all))
	s.put(users, float64(survey.Users))
	s.put(nearQuota, float64(survey.NearlyFull))
	return nil
}

// backup counts a record that cannot be read as no backup.
func (c collector) backup(s scrape) error {
	taken, err := backup.Last(c.config.Dir)
	s.put(lastBackup, timestamp(taken))
	return err
}

func timestamp(t time.Time) float64 { return float64(max(t.Unix(), 0)) }

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
