package topology

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

// ClocksMove says whether a [Clock] has any effect on this platform.
const ClocksMove = runtime.GOOS == "linux" && runtime.GOARCH == "amd64"

// Clock is the wall clock of one machine, which all of its processes read from a file.
type Clock struct {
	machine string
	file    *os.File
}

func newClock(t testing.TB, machine string) *Clock {
	c := &Clock{machine, check.Must(os.Create(filepath.Join(t.TempDir(), "clock")))(t)}
	t.Cleanup(func() { c.file.Close() })
	check.OK(t, c.Set(0))
	return c
}

func (c *Clock) String() string { return "the clock of " + c.machine }

// Set puts the clock some hours from the true time, at once.
func (c *Clock) Set(hours int8) error {
	_, err := c.file.WriteAt([]byte{byte(hours)}, 0)
	return err
}

// proveSkew requires a device to notice that its clock was set, since a new Go might undo the trick.
func proveSkew(t testing.TB, u *User) {
	check.OK(t, u.Clock.Set(-1))
	must(t, u.Ums, "sync")
	check.OK(t, u.Clock.Set(0))
	rig.WantContains(t, string(rig.ReadFile(t, u.Ums.log.Name())), "over ten minutes apart")
}

// buildPrograms returns a directory with ums and umsd. They differ from the released
// ones by the two files in testdata, which make them read a [Clock].
func buildPrograms(t testing.TB) string {
	dir, overlay := t.TempDir(), struct{ Replace map[string]string }{map[string]string{}}
	testdata := filepath.Join(rig.ModuleRoot, "cmd", "internal", "e2e", "campaign", "topology", "testdata")
	for _, file := range check.Must(os.ReadDir(testdata))(t) {
		for _, program := range []string{"ums", "umsd"} {
			overlay.Replace[filepath.Join(rig.ModuleRoot, "cmd", program, file.Name())] = filepath.Join(testdata, file.Name())
		}
	}
	check.OK(t, rig.Compile(dir, "-overlay", rig.WriteFile(t, "overlay.json", string(check.Must(json.Marshal(overlay))(t))), "-ldflags", "-w -checklinkname=0"))
	return dir
}

// command returns a program that goes by a clock, with none of the user's settings.
func (w *World) command(clock *Clock, program string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(w.programs, program), args...)
	command.Env = []string{"CAMPAIGN_CLOCK=" + clock.file.Name(), "TMPDIR=" + w.scratch}
	return command
}
