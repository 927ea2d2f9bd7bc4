package install

import (
	"os/exec"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestMain(m *testing.M) { rig.Main(m) }

// inClone runs the go command, for as long as it may have to compile.
func inClone(t *testing.T, args ...string) string {
	t.Helper()
	rig.FilesIn(rig.ModuleRoot) // That makes go test notice a changed source.
	var complaints strings.Builder
	command := exec.Command("go", args...)
	command.Dir, command.Stderr = rig.ModuleRoot, &complaints
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, &complaints)
	}
	return string(output)
}

// A new tool under cmd needs an ignore line in go.mod.
func TestGoInstallGivesOnlyTheTwoPrograms(t *testing.T) {
	t.Parallel()
	programs := inClone(t, "list", "-buildvcs=false", "-f", `{{if eq .Name "main"}}{{.ImportPath}}{{end}}`, "./cmd/...")
	check.Same(t, "programs", strings.Fields(programs), []string{"example.org/ums/cmd/ums", "example.org/ums/cmd/umsd"})
}
