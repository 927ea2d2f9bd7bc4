package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

// goList returns the words of each line that go list prints. It asks with cgo
// on, which would otherwise hide the files that use it.
func goList(t *testing.T, args ...string) (lines [][]string) {
	t.Helper()
	check.OK(t, rig.Build()) // That makes go test notice a changed source.
	list := exec.Command("go", append([]string{"list", "-buildvcs=false"}, args...)...)
	list.Dir, list.Env = rig.ModuleRoot, append(os.Environ(), "CGO_ENABLED=1")
	for line := range strings.Lines(rig.Start(t, list).Exits(0)) {
		lines = append(lines, strings.Fields(line))
	}
	if len(lines) == 0 {
		t.Fatalf("%s lists nothing", list)
	}
	return lines
}

func TestTheClientLinksNoServer(t *testing.T) {
	t.Parallel()
	for _, line := range goList(t, "-deps", "./cmd/ums") {
		if strings.Contains(line[0], "nats-server") || strings.Contains(line[0], "prometheus") {
			t.Errorf("ums links %s", line[0])
		}
	}
}

// The standard library has a form without cgo of all that it uses cgo for.
func TestNeitherProgramNeedsCgo(t *testing.T) {
	t.Parallel()
	for _, line := range goList(t, "-deps", "-f", `{{if not .Standard}}{{.ImportPath}} {{join .CgoFiles " "}}{{end}}`, "./cmd/ums", "./cmd/umsd") {
		if len(line) > 1 {
			t.Errorf("%s uses cgo, in %q", line[0], line[1:])
		}
	}
}
