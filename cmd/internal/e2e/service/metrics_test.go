package service

import (
	"crypto/tls"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/ta/backup"
)

func TestAnOperatorFollowsMailThroughAnOutage(t *testing.T) {
	s := newSite(t)
	s.Configure(`log_level = "debug"`, `log_level = "info"`)
	b := s.peer()
	s.open()
	alice, bob := s.AddUser("alice"), b.AddUser("bob")
	alice.Send(bob.Address, "-m", "hello", "--wait")
	s.awaitMetric(`ums_peer_lag_seconds{peer="b.example"}`, 0)

	b.Stop()
	id := alice.Send(bob.Address, "-m", "are you there?").ID
	awaitLog(t, s.Server, `msg="message deferred" id=`+id+" from=alice to=b.example reason=unavailable")
	s.awaitMetric(`ums_peer_queue_messages{peer="b.example"}`, 1)
	if m := s.scrape(); m["ums_queue_messages"] != 1 || m["ums_queue_oldest_seconds"] <= 0 || m[`ums_peer_lag_seconds{peer="b.example"}`] <= 0 {
		t.Errorf("the metrics are %v", m)
	}

	b.Serve()
	awaitLog(t, s.Server, `msg="message delivered" id=`+id+" from=alice to=b.example")
	awaitLog(t, b, `msg="message received" id=`+id+" origin=a.example owner=bob")
	s.awaitMetric("ums_queue_oldest_seconds", 0)
	s.awaitMetric(`ums_messages_total{step="delivered",via="ums"}`, 2)
	s.awaitMetric(`ums_messages_total{step="deferred",via="ums"}`, 1)
	for _, once := range []string{`msg="message accepted" id=` + id, `msg="delivery waits" domain=b.example`, `msg="delivery resumes" domain=b.example`} {
		if count := strings.Count(s.Stderr.String(), once); count != 1 {
			t.Errorf("the log has %s %d times", once, count)
		}
	}

	alice.Ums("new", "room", "ops")
	line := alice.Send("ops", "-m", "a line", "--wait").ID
	s.Stop()
	if strings.Contains(s.Stderr.String(), line) {
		t.Error("a line in a room is logged at the default level")
	}
}

func TestTheMetricsAreTrueAndDocumented(t *testing.T) {
	s := newSite(t, "mx", "imap")
	certFile, keyFile := s.internet.CertificateFiles("a.example")
	s.Configure("[tls]", "[tls]", "cert_file = '"+certFile+"'", "key_file = '"+keyFile+"'")
	s.open()
	s.Umsd("user", "add", "carol", "--hosted")
	s.Umsd("user", "add", "dave", "--hosted", "--quota", "1MiB")
	s.awaitMetric("ums_last_backup_timestamp_seconds", 0)
	s.awaitMetric("ums_users_near_quota", 0)

	taken := time.Unix(1_800_000_000, 0)
	check.OK(t, backup.Record(s.Dir, taken))
	mx := s.greet("mx").mail("x@far.example", "dave@a.example", "Subject: large", "", strings.Repeat("0123456789abcd\r\n", 840<<10/16)).until("^250 ")
	mx.send("MAIL FROM:<x@far.example>", "RCPT TO:<nobody@a.example>").until("^550 ")
	s.dial("imap").send("a LOGIN carol wrong").until("^a NO")
	for series, want := range map[string]float64{
		"ums_ready": 1, "ums_reload_successful": 1, "ums_users": 2, "ums_users_near_quota": 1, "ums_disk_headroom_bytes": 256 << 20,
		`ums_connections{listener="mx"}`: 1, `ums_connections{listener="imap"}`: 1, "ums_log_errors_total": 0,
		`ums_mx_messages_total{result="received"}`: 1, "ums_mx_recipients_refused_total": 1, "ums_logins_failed_total": 1,
		"ums_last_backup_timestamp_seconds":        float64(taken.Unix()),
		"ums_certificate_expiry_timestamp_seconds": float64(check.Must(tls.LoadX509KeyPair(certFile, keyFile))(t).Leaf.NotAfter.Unix()),
	} {
		s.awaitMetric(series, want)
	}
	mx.Close()
	s.awaitMetric(`ums_connections{listener="mx"}`, 0)
	for _, series := range []string{"ums_commit_duration_seconds_count", "ums_disk_free_bytes", "go_goroutines"} {
		if s.scrape()[series] <= 0 {
			t.Errorf("%s is not above zero", series)
		}
	}

	page := s.get("/metrics")
	if strings.Contains(page, "carol") || strings.Contains(page, "dave") {
		t.Errorf("a user is named in\n%s", page)
	}
	manual := string(rig.ReadFile(t, filepath.Join(rig.ModuleRoot, "docs", "monitoring.md")))
	rules := string(rig.ReadFile(t, filepath.Join(rig.ModuleRoot, "docs", "alerts.yml")))
	for _, served := range regexp.MustCompile(`# TYPE (ums_\w+)`).FindAllStringSubmatch(page, -1) {
		rig.WantContains(t, manual, "`"+served[1]+"`")
	}
	// A name may be followed by a label that is to have a value, or only to exist.
	for _, used := range regexp.MustCompile(`\b(ums_\w+)(?:\{(\w+(?:="\w+")?))?`).FindAllStringSubmatch(rules+manual, -1) {
		if !regexp.MustCompile(`(?m)^(# TYPE )?` + used[1] + `\b.*` + used[2]).MatchString(page) {
			t.Errorf("the docs use %s, which is not served", used[0])
		}
	}
}
