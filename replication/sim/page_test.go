//go:build amd64 && !amd64.v3 && !race

// Other processors round some products differently, which sends a run another
// way, and the race detector would make this take minutes.

package sim

import (
	"os"
	"strings"
	"testing"
	"time"

	"example.org/ums/tism"
)

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestThePageHasWhatTheSeedGives(t *testing.T) {
	const again = "run: go run ./replication/sim/simulate -plot docs/strategies.svg"
	page, findings := read(t, "../../docs/strategies.md"), Study(1)
	wantPromisesKept(t, findings)
	for _, table := range findings.Tables() {
		if !strings.Contains(page, table) {
			t.Errorf("the page lacks this table; %s\n%s", again, table)
		}
	}
	if read(t, "../../docs/strategies.svg") != findings.Plot() {
		t.Error("the plot is out of date; " + again)
	}
}

// wantPromisesKept holds the study on 1,000 agents to what the page says of it.
func wantPromisesKept(t *testing.T, f *Findings) {
	t.Helper()
	s := flashCrowd(0, tism.Popular)
	for _, p := range []Period{{10 * time.Minute, s.Flash.From}, {s.Flash.From + 2*time.Minute, s.Flash.From + 5*time.Minute}, s.Flash, {s.Flash.Until, s.Length}} {
		if mean := f.popular.LookUpsIn(p).Mean(); mean > tism.DefaultGoal {
			t.Errorf("from %v to %v, look-ups take %v", p.From, p.Until, mean)
		}
	}
	if struck := f.popular.Minutes[s.Flash.From/time.Minute].LookUps.Mean(); struck <= tism.DefaultGoal {
		t.Errorf("the crowd is not felt: look-ups take %v", struck)
	}
}

func TestThePageHasTheExample(t *testing.T) {
	_, code, _ := strings.Cut(read(t, "../../docs/strategies.md"), "```go\n")
	if code, _, _ = strings.Cut(code, "```"); code == "" || !strings.Contains(read(t, "example_test.go"), code) {
		t.Errorf("this is not in example_test.go:\n%s", code)
	}
}
