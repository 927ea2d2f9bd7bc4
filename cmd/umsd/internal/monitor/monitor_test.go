package monitor

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.org/ums/cmd/umsd/internal/logbook"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/store/reports"
	"example.org/ums/ta/store/tables"
	"example.org/ums/tism"
)

// patient is an agent in a state that a real one is slow to reach.
type patient struct {
	survey func() (reports.Survey, error)
	probe  func() error
}

func (patient) Vitals() (ta.Vitals, error)        { return ta.Vitals{Free: 7}, nil }
func (p patient) Survey() (reports.Survey, error) { return p.survey() }
func (p patient) Probe() error                    { return p.probe() }

func watch(t *testing.T, agent patient) *Monitor {
	return New(Config{
		Dir: t.TempDir(), Domain: "a.example", Agent: agent, Commits: NewCommits(), Book: logbook.New(io.Discard),
		Connections: func() map[string]int { return nil }, Expiry: func() (time.Time, bool) { return time.Time{}, false },
	})
}

func want(t *testing.T, m *Monitor, path string, status int, parts ...string) string {
	t.Helper()
	page := httptest.NewRecorder()
	m.ServeHTTP(page, httptest.NewRequest(http.MethodGet, path, nil))
	for _, part := range parts {
		if page.Code != status || !strings.Contains(page.Body.String(), part) {
			t.Errorf("%s gives %d, want %d with %q:\n%.2000s", path, page.Code, status, part, page.Body)
		}
	}
	return page.Body.String()
}

func TestStrangersAddNoLabels(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		survey := reports.Survey{Queues: map[tables.Destination]reports.Backlog{}}
		for i := range 1000 {
			domain, backlog := keys.Domain(fmt.Sprintf("d%03d.example", i)), reports.Backlog{Posts: 1, Since: tism.At(time.Now().Add(-time.Duration(i) * time.Second))}
			survey.Queues[tables.Destination{Domain: domain}], survey.Queues[tables.Destination{Domain: domain, Internet: true}] = backlog, backlog
			if i < maxPeers+50 {
				survey.Linked = append(survey.Linked, domain)
			}
		}
		page := want(t, watch(t, patient{survey: func() (reports.Survey, error) { return survey, nil }}), "/metrics", http.StatusOK,
			`ums_peer_lag_seconds{peer="d007.example"} 7`+"\n", `ums_peer_lag_seconds{peer="a.example"} 0`+"\n",
			`ums_peer_queue_messages{peer="(other)"} 800`+"\n", `ums_peer_queue_messages{peer="(internet)"} 1000`+"\n",
			"ums_queue_messages 2000\n", "ums_queue_oldest_seconds 999\n")
		if series := strings.Count(page, "\nums_peer_lag_seconds{"); series != maxPeers+3 {
			t.Errorf("%d peers have a label", series)
		}
	})
}

func TestASlowSurveyIsReusedAndAFailedOneSpoilsNoOtherMetric(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		surveys := 0
		m := watch(t, patient{survey: func() (reports.Survey, error) {
			surveys++
			time.Sleep(100 * time.Millisecond)
			return reports.Survey{}, errors.New("a damaged record")
		}})
		for range 8 {
			if page := want(t, m, "/metrics", http.StatusOK, "ums_disk_free_bytes 7\n"); strings.Contains(page, "ums_queue_messages") {
				t.Error("a queue that cannot be read has a length")
			}
			time.Sleep(time.Second)
		}
		if surveys != 2 {
			t.Errorf("%d surveys in 8 seconds", surveys)
		}
	})
}

func TestAWriterThatHangsHoldsUpNoAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unstuck := make(chan struct{})
		m := watch(t, patient{func() (reports.Survey, error) { return reports.Survey{}, nil }, func() error { <-unstuck; return nil }})
		go m.Run(t.Context())
		time.Sleep(stalled - time.Second)
		want(t, m, "/readyz", http.StatusOK, "ready")
		time.Sleep(2 * time.Second)
		want(t, m, "/readyz", http.StatusServiceUnavailable, "does not end")
		want(t, m, "/metrics", http.StatusOK, "ums_ready 0\n")
		close(unstuck)
		synctest.Wait()
		want(t, m, "/readyz", http.StatusOK, "ready")
	})
}
