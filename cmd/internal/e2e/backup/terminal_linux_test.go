package backup

import (
	"os"
	"os/exec"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestNoBackupGoesToATerminal(t *testing.T) {
	t.Parallel()
	s := rig.NewServer(t, "a.example")
	terminal := check.Must(os.OpenFile("/dev/ptmx", os.O_RDWR, 0))(t)
	defer terminal.Close()
	var said rig.Transcript
	command := exec.CommandContext(t.Context(), rig.Program(t, "umsd"), "--data", s.Dir, "backup", "-")
	command.Stdout, command.Stderr = terminal, &said
	_ = command.Run() // The exit code is in ProcessState.
	check.Equal(t, "exit code", command.ProcessState.ExitCode(), 2)
	rig.WantContains(t, said.String(), "not for a terminal")
}
