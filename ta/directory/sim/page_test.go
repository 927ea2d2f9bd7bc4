//go:build amd64 && !amd64.v3 && !race

// Other processors round some products differently, which sends a run another way.

package sim

import (
	"os"
	"strings"
	"testing"

	"example.org/ums/internal/check"
)

func TestThePageHasWhatTheSeedGives(t *testing.T) {
	page := string(check.Must(os.ReadFile("../../../docs/ring.md"))(t))
	for _, table := range findings().Tables() {
		if !strings.Contains(page, table) {
			t.Errorf("docs/ring.md lacks this table:\n%s", table)
		}
	}
}
