package e2e

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
)

const module = "example.org/ums/"

// layers has the module's directories. Each may import those after it. The
// storage that ua and ta share lies just below them; the rest of internal is
// plumbing, which imports nothing of the others.
var layers = []string{
	"cmd", "gateways", "ua", "ta", "internal/bodies", "internal/kv",
	"replication", "contentlist", "target", "tism", "keys", "internal",
}

// goList returns the words of each line that go list prints. It asks with cgo
// on, which would otherwise hide the files that use it.
func goList(t *testing.T, args ...string) (lines [][]string) {
	t.Helper()
	must(t, rig.Build()) // That makes go test notice a changed source.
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

func within(path, dir string) bool { return strings.HasPrefix(path+"/", module+dir+"/") }

func layerOf(path string) int {
	return slices.IndexFunc(layers, func(layer string) bool { return within(path, layer) })
}

func TestImportsPointDown(t *testing.T) {
	t.Parallel()
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		importer := line[0]
		if layerOf(importer) < 0 {
			t.Errorf("%s is in none of %q", importer, layers)
		}
		client := within(importer, "ua") && !within(importer, "ua/uatest") || within(importer, "gateways") || within(importer, "cmd/ums")
		for _, imported := range line[1:] {
			switch {
			case !strings.HasPrefix(imported, module):
			case layerOf(imported) < layerOf(importer):
				t.Errorf("%s imports %s, which is above it", importer, imported)
			case client && within(imported, "ta") && !within(imported, "ta/wire"):
				t.Errorf("%s imports %s; of ta, a client may import only ta/wire", importer, imported)
			case within(importer, "contentlist") && within(imported, "target"):
				t.Errorf("%s imports %s, and should know nothing of targets", importer, imported)
			}
		}
	}
}

func TestTheClientLinksNoServer(t *testing.T) {
	t.Parallel()
	for _, line := range goList(t, "-deps", "./cmd/ums") {
		if strings.Contains(line[0], "nats-server") {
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
