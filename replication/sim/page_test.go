//go:build amd64 && !amd64.v3 && !race

// Other processors round some products differently, which sends a run another
// way, and the race detector would make this take minutes.

package sim

import (
	"os"
	"strings"
	"testing"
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
	for _, table := range findings.Tables() {
		if !strings.Contains(page, table) {
			t.Errorf("the page lacks this table; %s\n%s", again, table)
		}
	}
	if read(t, "../../docs/strategies.svg") != findings.Plot() {
		t.Error("the plot is out of date; " + again)
	}
}

func TestThePageHasTheExample(t *testing.T) {
	_, code, _ := strings.Cut(read(t, "../../docs/strategies.md"), "```go\n")
	if code, _, _ = strings.Cut(code, "```"); code == "" || !strings.Contains(read(t, "example_test.go"), code) {
		t.Errorf("this is not in example_test.go:\n%s", code)
	}
}
